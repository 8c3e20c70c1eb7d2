"""`Scene`."""

from __future__ import annotations

import atexit
import os
import time
import weakref
from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, NoReturn, SupportsIndex, TypeVar

from . import _native, _news
from ._arrays import npy_bytes
from ._controls import Knobs, Slots, lanes_of
from ._dict_scene import DictScene
from ._display import CardDict, Channels, scene_html
from ._errors import ArgumentError, SceneWarning
from ._native import Picture, ProbeSnapshot
from ._progress import Progress
from ._records import Device, Fault, Followed, GridSnapshot, Lines, PoolSnapshot, Snapshots
from ._request import Path, Request, device_text, one_or_several, setting_text, whole

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, NDArray
    from typing_extensions import Self

T = TypeVar("T")


class Scene:
    """A simulation on a Vulkan device. Making one compiles its shaders and runs its setup passes.

    `sim[name]` gives a copy of a buffer or an image as a NumPy array, and assigning to it writes one. Whatever reads the
    device waits for the steps so far. Any thread may use a scene, and `close`, or a `with` block, frees its device.

    Args:
        scene: A scene file, a folder with `scene.toml`, the name of a built-in scene, or a dict with a scene file's keys. In
            a dict, a shader can be its text, and an `init` an array.
        params: Values for params, knobs and `dt`, as the command's `--set` takes them.
        knobs: Values for knobs, which the setup passes see too.
        files: For a dict, texts and arrays by the names under which it or its shaders' includes ask for them.
        device: A part of a device's name, one of `devices()`, or its index.
        resume: A checkpoint to go on from, in place of the setup.
        allow_changes: Resume although the shaders or the bindings have changed.
        restart_stats: Resume without the checkpoint's totals.
        guard: Block and report overruns, stored NaNs and failed assertions.
        origins: Also find the operation in which each stored NaN was born.
        races: Also find races.
        inspect: One or several of "FILE" or "FILE:LINE", whose values are to be in `lines`.
        probe: One or several of "FILE:LINE" or "FILE:LINE:NAME", each of which is to be in `probes`.
        capture: The same, for `captures`.
        follow: An invocation whose values on the inspected lines are to be in `followed`.
    """

    # So that `sim.gain = 2`, where a knob was meant, is an error.
    __slots__ = ("__weakref__", "_captured", "_facts", "_native", "_untold")

    def __init__(
        self,
        scene: Path | Mapping[str, Any],
        params: Mapping[str, Any] | None = None,
        *,
        knobs: Mapping[str, Any] | None = None,
        files: Mapping[str, str | ArrayLike] | None = None,
        device: Device | int | str | None = None,
        resume: Path | None = None,
        allow_changes: bool = False,
        restart_stats: bool = False,
        guard: bool = True,
        origins: bool = False,
        races: bool = False,
        inspect: str | Iterable[str] = (),
        probe: str | Iterable[str] = (),
        capture: str | Iterable[str] = (),
        follow: int | None = None,
    ) -> None:
        if files and not isinstance(scene, Mapping):
            raise ArgumentError("`files` go with a scene that is a dict")
        if (origins or races) and not guard:
            raise ArgumentError("`origins` and `races` are checks of the guard, and cannot go with guard=False")
        if (allow_changes or restart_stats) and resume is None:
            raise ArgumentError("`allow_changes` and `restart_stats` need a checkpoint to `resume`")
        in_memory = DictScene(scene, files or {}) if isinstance(scene, Mapping) else None
        self._captured = one_or_several(capture)
        request = Request(
            path="" if isinstance(scene, Mapping) else os.fspath(scene),
            text=in_memory.text if in_memory else None,
            texts=list(in_memory.texts.items()) if in_memory else [],
            arrays=list(in_memory.arrays.items()) if in_memory else [],
            params=[(name, setting_text(name, value)) for name, value in (params or {}).items()],
            knobs=[(name, lanes_of(name, value)) for name, value in (knobs or {}).items()],
            device=device_text(device),
            resume=None if resume is None else os.fspath(resume),
            allow_changes=allow_changes,
            restart_stats=restart_stats,
            guard=guard,
            origins=origins,
            races=races,
            inspect=one_or_several(inspect),
            probe=one_or_several(probe),
            capture=self._captured,
            follow=None if follow is None else whole(follow, "follow", bits=32),
        )
        self._untold: deque[Warning | str] = deque()
        self._native = _native.Simulation(request)
        self._facts = self._native.facts
        OPEN_SCENES.add(self)
        self._tell()

    def step(self, count: SupportsIndex = 1, *, wait: bool | None = None, progress: bool | None = None) -> None:
        """Run so many steps, without the GIL. Ctrl-C stops it between two steps, and the scene can go on from there.

        Args:
            count: How many.
            wait: Whether to return only once the device has finished them. By default a single step is not waited for, so that
                a loop can run ahead of the device, and the warning of its fault may come with a later call.
            progress: Whether a long run shows a bar. By default it does in a notebook and on a terminal.
        """
        count = whole(count, "count", bits=63)
        will_wait = count != 1 if wait is None else wait
        started = time.monotonic()
        done = self._told(self._native.step(count, will_wait))
        if done == count and not will_wait:
            return
        bar = Progress(count, started, progress)
        try:
            while done < count:
                bar.show(done)
                done += self._told(self._native.step(count - done, will_wait))
            if will_wait:
                self.wait()
        finally:
            bar.end(done)

    def wait(self) -> None:
        """Wait until the device has finished the steps so far, and warn of their faults."""
        self._native.wait()
        self._tell()

    def reset(self) -> None:
        """Go back to step 0, and empty the series. Knobs and slots stay as they are."""
        self._native.reset()
        self._tell()

    def checkpoint(self, path: Path) -> None:
        """Write all that the next step depends on, atomically. `Scene(..., resume=path)` and the command go on from it."""
        self._native.checkpoint(path)
        self._tell()

    def picture(self) -> Picture:
        """Draw the newest step."""
        return self._told(self._native.picture())

    def __getitem__(self, name: str) -> NDArray[Any]:
        """A copy of a buffer's or an image's newest contents, or the places of a pool's living. Structs are records."""
        return self._told(self._native.read(name))

    def __setitem__(self, name: str, array: ArrayLike) -> None:
        """Replace a buffer's or an image's contents, in both halves of a ping-pong, with an array of the same shape."""
        self._native.write(name, npy_bytes(array, f"cannot write `{name}`", tuple(self._native.shape(name))))
        self._tell()

    def __iter__(self) -> Iterator[str]:
        """The names of its buffers and images."""
        return (name for name, _ in self._facts.arrays)

    @property
    def name(self) -> str:
        """The path or the name that it was loaded by."""
        return self._facts.name

    @property
    def device(self) -> str:
        """The name of its device."""
        return self._facts.device

    @property
    def steps(self) -> int:
        """How many steps it has run since step 0."""
        return self._native.clock()[0]

    @property
    def time(self) -> float:
        """The seconds that those have simulated."""
        return self._native.clock()[1]

    @property
    def params(self) -> Mapping[str, Any]:
        """Its params and `dt`. They decide its sizes, so only a new scene can have others."""
        return MappingProxyType(dict(self._facts.params))

    @property
    def knobs(self) -> Knobs:
        """Its knobs, to read and to set."""
        return Knobs(self)

    @property
    def slots(self) -> Slots:
        """Its slots' texts, to read and to set."""
        return Slots(self)

    @property
    def probes(self) -> dict[str, ProbeSnapshot]:
        """A snapshot of each probe, by name."""
        return CardDict((probe.name, probe) for probe in self._snapshots().probes)

    @property
    def stats(self) -> Channels:
        """A snapshot of each channel of its statistics, by its number or by its name."""
        return Channels(self._snapshots().stats)

    @property
    def pools(self) -> dict[str, PoolSnapshot]:
        """A snapshot of each pool, by name."""
        return CardDict((pool.name, pool) for pool in self._snapshots().pools)

    @property
    def neighbours(self) -> dict[str, GridSnapshot]:
        """A snapshot of each grid of neighbours, by name."""
        return CardDict((grid.name, grid) for grid in self._snapshots().grids)

    @property
    def faults(self) -> list[Fault]:
        """The guard's faults since step 0, one for each line and kind."""
        return self._told(self._native.faults())

    def inspect(self, *lines: str, follow: int | None = None) -> None:
        """Inspect each "FILE" or "FILE:LINE" from the next step on, and no others. The state stays as it is.

        `follow` is an invocation whose values on those lines are to be in `followed`.
        """
        followed = None if follow is None else whole(follow, "follow", bits=32)
        self._native.inspect(one_or_several(lines), followed)
        self._tell()

    @property
    def lines(self) -> Lines:
        """The figures of the inspected lines."""
        inspection = self._told(self._native.inspection())
        return Lines(inspection.lines, inspection.shown)

    @property
    def followed(self) -> list[Followed]:
        """What the followed invocation assigned on the inspected lines, in order."""
        inspection = self._native.inspection()
        if inspection.followed_is_cut:
            self._untold.append(
                SceneWarning("the followed invocation assigned too many values, so its last are missing")
            )
        return self._told(inspection.followed)

    @property
    def captures(self) -> dict[str, NDArray[Any] | None]:
        """For each `capture`, every invocation's last value there, with NaN where the line did not run.

        A 64-bit integer is instead a record of `value` and `ran`. A capture is `None` until its pass has run.
        """
        return self._told(dict(zip(self._captured, self._native.captures(self._captured), strict=True)))

    def record_series(self, every: int | None = 1, quantiles: Iterable[float] = ()) -> None:
        """Begin a new `series`, with a row whenever `steps` reaches a multiple of `every`. `None` stops it, and keeps its rows.

        Each of the `quantiles`, from 0 to 1, adds a column beside each median.
        """
        interval = None if every is None else whole(every, "every", bits=64, least=1)
        self._native.record_series(interval, list(quantiles))
        self._tell()

    @property
    def series(self) -> dict[str, NDArray[Any]]:
        """The rows that `record_series` has kept, as an array for each column of the command's `--series`.

        A figure that does not exist is a NaN. `pandas.DataFrame` takes the dict as it is.
        """
        return self._told(self._native.series())

    @property
    def closed(self) -> bool:
        """Whether it has been closed."""
        return self._native.is_closed()

    def close(self) -> None:
        """Wait for its steps, warn of their faults, and free its device. Arrays and snapshots stay as they are."""
        self._native.close()
        self._tell()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __del__(self) -> None:
        # Making it may have failed.
        if hasattr(self, "_native") and not self.closed:
            self.close()

    def __reduce__(self) -> NoReturn:
        raise ArgumentError("a scene cannot be pickled or copied; pass its snapshots, its arrays or a checkpoint")

    def __repr__(self) -> str:
        state = "closed" if self.closed else f"on {self.device}"
        return f"<fieldstate.Scene {self.name!r}, {state}>"

    def _repr_html_(self) -> str | None:
        return None if self.closed else scene_html(self)

    def _snapshots(self) -> Snapshots:
        return self._told(self._native.snapshots())

    def _told(self, result: T) -> T:
        self._tell()
        return result

    def _tell(self) -> None:
        """Pass on the news that a call has brought."""
        self._untold.extend(self._native.take_news())
        if self._untold:
            _news.tell(self._untold)


OPEN_SCENES: weakref.WeakSet[Scene] = weakref.WeakSet()


@atexit.register
def close_all() -> None:
    """No fault goes untold, and no thread is left inside a driver when that is unloaded."""
    _native.shut_down()
    scenes = list(OPEN_SCENES)
    for scene in scenes:
        scene._native.close()
    for scene in scenes:
        scene._tell()
