"""A run that can be gone through in both directions, in bounded memory."""

from __future__ import annotations

import contextlib
import io
from array import array
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from typing import TypeAlias

import attrs

from rlcore.environment import Action
from rlcore.environments.grid import GridWorld
from rlcore.errors import InputError
from rlcore.events import EpisodeEnd, Update
from rlcore.learner import NStepLearner
from rlcore.support.copies import copy_parts
from rlcore.support.scripted import scripted
from rlcore.tables.traces import EligibilityTraces
from rlcore.tracing.following import Moment, follow
from rlcore.tracing.reading import Reader
from rlcore.value_table import Key, ValueTable

#: The most that is kept, as the scenes' sizes add up. It is some thousands of ordinary steps.
ROOM = 15_000
#: These move no entry. A table's own `begin_episode` might, and no moment would list that.
KEEP_VALUES = (ValueTable.begin_episode, EligibilityTraces.begin_episode)

#: An episode, and how many of its moments came before.
Place: TypeAlias = tuple[int, int]


class OutOfReach(InputError):
    """A place that cannot be gone to. The run can go on."""


@attrs.frozen
class Scene:
    """A moment, and what could only be seen while it lasted."""

    place: Place
    moment: Moment
    #: The world's own picture.
    world: str | None
    #: The table's entries, where the moment's changes would not be enough to find them again.
    values: dict[Key, float] | None
    #: The last line that the user's code printed on the way here.
    printed: str = ""

    @property
    def size(self) -> float:
        update = self.moment.update
        entries = len(self.moment.changes) + len(self.moment.eligibility) + len(self.values or ())
        return 2 + (len(update.window.rewards) if update else 0) + entries / 8


class History:
    """A position in a run. The learner goes on only when a new scene is asked for.

    The latest scenes are kept. Each lists the entries that it changed, so the table of any of them
    is the learner's own, seen through the earlier values: `history[key]`. Nothing is written back.
    To reach a scene that has been dropped, a copy of the learner is run again from the start.
    """

    def __init__(
        self,
        learner: NStepLearner,
        episodes: int,
        actions: str | Sequence[Action] | None = None,
        room: float = ROOM,
    ) -> None:
        self.episodes = range(learner.episodes_begun, learner.episodes_begun + episodes)
        #: Called now and then on a long way, with the episode under way. True stops there.
        self.interrupted: Callable[[int], bool] = lambda episode: False
        #: Whether a second run made other updates than the first.
        self.differed = False
        self._actions, self._room = actions, room
        self._hashes = array("q")  # one for each update so far
        self._original: NStepLearner | None = None
        with contextlib.suppress(InputError):  # a part that cannot be copied
            self._original = copy_parts(learner)
        self._begin(learner)

    def _begin(self, learner: NStepLearner) -> None:
        self._learner, self._coming = learner, self._play(learner)
        self._goal: Place = (0, 0)
        self._updates = 0
        self._forget()

    def _forget(self) -> None:
        self._scenes: deque[Scene] = deque()
        self._index, self._size = -1, 0.0
        self._earlier: dict[Key, float] = {}

    def close(self) -> None:
        """End the run, and give the learner back as it then is."""
        self._coming.close()

    @property
    def scene(self) -> Scene:
        return self._scenes[self._index]

    def __getitem__(self, key: Key) -> float:
        if self.scene.values is not None:
            return self.scene.values[key]
        return self._earlier[key] if key in self._earlier else self._reader[key]

    def __iter__(self) -> Iterator[Key]:
        return iter(self._reader if self.scene.values is None else self.scene.values)

    def forward(self) -> bool:
        """Go to the next scene, if there is one."""
        if self._index + 1 < len(self._scenes):
            self._index += 1
            self._earlier |= {key: new for key, (_, new) in self.scene.moment.changes.items()}
            return True
        prints = io.StringIO()
        with contextlib.redirect_stdout(prints), contextlib.redirect_stderr(prints):
            scene = next(self._coming, None)
        if scene is None:
            return False
        if prints.tell():
            scene = attrs.evolve(scene, printed=prints.getvalue().strip().rpartition("\n")[2][:200])
        self._scenes.append(scene)
        self._size += scene.size
        while self._size > self._room and len(self._scenes) > 10:
            self._size -= self._scenes.popleft().size
        self._index, self._earlier = len(self._scenes) - 1, {}
        return True

    def back(self) -> bool:
        """Go to the scene before, if there is one."""
        if self._index == 0:
            place = episode, count = self.scene.place
            if place == (self.episodes.start, 0):
                return False
            self.go_to((episode, count - 1) if count else (episode - 1, 0))
            while self.scene.place < place and not self.interrupted(episode) and self.forward():
                pass
            if self.scene.place < place or self._index == 0:
                return True
        self._earlier |= {key: old for key, (old, _) in self.scene.moment.changes.items()}
        self._index -= 1
        return True

    def go_to(self, place: Place) -> None:
        """Go to a place, unless interrupted on the way."""
        if place[0] not in self.episodes:
            raise OutOfReach(
                f"There is no episode {place[0]}: this run has episodes {self.episodes.start} "
                f"to {self.episodes.stop - 1}."
            )
        if self._scenes and place < self._scenes[0].place:
            if self._original is None:
                raise OutOfReach(
                    "That is further back than is kept, and a part cannot be copied to run again."
                )
            self.close()
            self._begin(copy_parts(self._original))
        while self._scenes and self.scene.place > place:
            self.back()
        self._goal = place
        while (not self._scenes or self.scene.place < self._goal) and self.forward():
            self._stop_if_interrupted(self.scene.place[0])
        self._goal = (0, 0)

    def _stop_if_interrupted(self, episode: int) -> None:
        if self.interrupted(episode):
            self._goal = (0, 0)

    def _play(self, learner: NStepLearner) -> Generator[Scene, None, None]:
        """The scenes. Episodes before the goal's are run without any, which is far quicker."""
        with scripted(learner, self._actions) as checked:
            while (episode := learner.episodes_begun) in self.episodes:
                if episode < self._goal[0]:
                    self._forget()
                    for passed in checked(learner.events()):
                        if isinstance(passed, Update):
                            self._check(passed)
                    self._stop_if_interrupted(episode)
                    continue
                self._reader, count = Reader(learner), 0
                events = follow(learner, self.episodes.stop - episode, reader=self._reader)
                for event in checked(events):
                    if isinstance(event, Moment):
                        yield self._scene(event, count)
                        count += 1
                    elif isinstance(event, EpisodeEnd):
                        count = 0
                        if learner.episodes_begun < self._goal[0]:
                            break

    def _scene(self, moment: Moment, count: int) -> Scene:
        if moment.update:
            self._check(moment.update)
        env, reader = self._learner.env, self._reader
        world = None if isinstance(env, GridWorld) else env.picture(moment.step.next_state)
        moves_between = type(reader.table).begin_episode not in KEEP_VALUES
        values = dict(reader) if moves_between or not reader.is_whole else None
        return Scene((moment.step.episode, count), moment, world, values)

    def _check(self, update: Update) -> None:
        """Note the update, and whether the last run made the same one."""
        mark = hash((update.episode, update.tau, float(update.target), float(update.new)))
        if self._updates < len(self._hashes) and self._hashes[self._updates] != mark:
            self.differed = True
            del self._hashes[self._updates :]
        if self._updates == len(self._hashes):
            self._hashes.append(mark)
        self._updates += 1
