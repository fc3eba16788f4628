"""Results as lines of JSON and rows of CSV. docs/reference.md describes both."""

import csv
import json
import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TextIO

import numpy as np

from rlcore.display.text import as_cell
from rlcore.experiments.curves import FINISHED, RETURN, Curves, blocks
from rlcore.experiments.runs import mean_and_stderr
from rlcore.experiments.sweeps import Sweep


def json_line(name: str, result: Sweep | Curves) -> str:
    """`name` is the estimator as it was typed."""
    record = _of_sweep(result) if isinstance(result, Sweep) else _of_curves(result)
    return json.dumps(_as_json({"estimator": name, **record}), allow_nan=False)


def _of_sweep(result: Sweep) -> dict[str, Any]:
    names = ["metric", "n", "alpha", "mean", "stderr", "settings"]
    names += ["never_ends"] * (result.never_ends is not None)
    return {name: getattr(result, name) for name in names}


def _of_curves(result: Curves) -> dict[str, Any]:
    finished = ~np.isnan(result.lengths).any(axis=0)  # by every run
    record = {name: getattr(result, name) for name in ("n", "alpha", "settings")}
    for name, scores in ("returns", result.returns), ("errors", result.errors):
        record[name] = None if scores is None else mean_and_stderr(scores)[0][finished]
    record["greedy_return"] = result.greedy_return
    if result.never_ends is not None and result.never_ends.any():
        record["never_ends"] = int(result.never_ends.sum())
    if result.steps:
        spans = blocks(result.steps, 100)
        record["by_step"] = {
            "step": [span.stop for span in spans],
            "episodes": result.series(FINISHED, spans).mean,
            "returns": result.series(RETURN, spans).mean,
        }
    return record


def _as_json(thing: Any) -> Any:
    if isinstance(thing, Mapping):
        return {str(key): _as_json(value) for key, value in thing.items()}
    if isinstance(thing, list | tuple | np.ndarray):
        return list(map(_as_json, thing.tolist() if isinstance(thing, np.ndarray) else thing))
    if isinstance(thing, float) and not math.isfinite(thing):
        return None if math.isnan(thing) else str(thing)
    return thing if thing is None or isinstance(thing, int | float | str) else str(thing)


class CsvWriter:
    """Writes results' rows under one header, which ends with a column for each listed setting."""

    def __init__(self, out: TextIO, listed: Sequence[str]) -> None:
        self._writer, self._listed = csv.writer(out, lineterminator="\n"), listed
        self._columns: list[str] = []

    def write(self, name: str, rows: Iterable[Mapping[str, Any]]) -> None:
        for row in rows:
            if not self._columns:
                self._columns = [key for key in row if key not in self._listed] + [*self._listed]
                self._writer.writerow(map(_as_csv, self._columns))
            row = {**row, "estimator": name}
            self._writer.writerow(_as_csv(row.get(column)) for column in self._columns)


def _as_csv(thing: Any) -> Any:
    if thing is None or isinstance(thing, int | float):
        return None if thing != thing else thing
    return as_cell(str(thing))
