"""HTML in which all text stays text."""

from __future__ import annotations

import html
from collections.abc import Iterable, Sequence

from rlcore.classroom.marks.records import shown
from rlcore.grading.feedback import tidy

# Canvas gives a returned file the name of the student's own upload, hence the comment.
_HEAD = """\
<!doctype html>
<!-- This is a web page. If you see it as text, rename the file to end in .html and open it. -->
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy"
 content="default-src 'none'; style-src 'unsafe-inline'; img-src 'self' file:">
<style>
:root { color-scheme: light dark }
body { font: 16px/1.5 system-ui, sans-serif; max-width: 60rem; margin: 2rem auto; padding: 0 1rem }
pre, blockquote, td:last-child { overflow-wrap: anywhere }
h2 { margin-top: 2.5rem }
h3, h4 { margin-bottom: .3rem }
table { border-collapse: collapse; width: 100% }
th, td { padding: .3rem .6rem; border-bottom: 1px solid #8884; text-align: left }
td { vertical-align: top }
td:not(:last-child) { white-space: nowrap }
pre, blockquote { background: #8882; padding: .8rem; white-space: pre-wrap }
blockquote { margin: .5rem 0; border-left: 4px solid #8888 }
img { display: block; max-width: 100%; max-height: 24rem }
summary { cursor: pointer }
</style>
"""


class Html(str):
    """Markup that `tag` has built. Any other string is escaped on its way into a page."""


def tag(name: str, *children: object, **attributes: str) -> Html:
    opening = name + "".join(f' {key}="{html.escape(x)}"' for key, x in attributes.items())
    inside = "".join(
        c if isinstance(c, Html) else html.escape(tidy(str(c).replace("\r\n", "\n")), quote=False)
        for c in children
    )
    closing = "" if name == "img" else f"</{name}>"
    return Html(f"<{opening}>{inside}{closing}" + ("" if name in ("td", "th", "a") else "\n"))


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> Html:
    head = tag("tr", *(tag("th", title) for title in header))
    return tag("table", head, *(tag("tr", *(tag("td", cell) for cell in row)) for row in rows))


def stacked(items: Iterable[object]) -> Html:
    return Html("".join(tag("div", item) for item in items))


def page(title: str, body: Iterable[Html]) -> bytes:
    return (_HEAD + tag("title", title) + tag("h1", title) + "".join(body)).encode()


def out_of(score: float | None, points: float) -> str:
    return f"{shown(score) or '?'} / {shown(points)}"
