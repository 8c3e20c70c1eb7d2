"""What a scene reports. The extension makes these by their fields' names, which are those of the command's JSON."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from ._errors import UnknownNameError

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from ._native import ProbeSnapshot, StatsSnapshot


@dataclass(frozen=True)
class Shown:
    """A card or a listing, for a terminal and for a notebook."""

    text: str
    html: str


class HasCard:
    """It prints as its card, and a notebook shows that."""

    _shown: Shown

    def __str__(self) -> str:
        return self._shown.text

    def _repr_html_(self) -> str:
        return self._shown.html


@dataclass(frozen=True)
class Device:
    """A Vulkan device. `Scene(device=...)` takes it or its `index`, and otherwise the one that is `chosen`."""

    index: int
    name: str
    is_cpu: bool
    usable: bool
    chosen: bool
    reason: str


@dataclass(frozen=True)
class Diagnostic:
    """One message of an error, with its place if it has one. Lines and columns count from 1."""

    severity: str
    message: str
    file: str | None
    line: int | None
    column: int | None
    notes: list[str]


@dataclass(frozen=True)
class NonFinite:
    """Where an instrument first saw a NaN or an Inf."""

    step: int
    invocation: int


@dataclass(frozen=True)
class Origin:
    """The operation in which a NaN was born."""

    file: str
    line: int | None
    operation: str


@dataclass(frozen=True)
class Rival:
    """The other side of a race."""

    file: str
    line: int | None
    invocation: int


@dataclass(frozen=True)
class Fault:
    """One kind of fault on one line, with the first step at which it happened and that step's lowest invocation.

    The kinds are "read", "write", "non-finite", "assert", "race" and "loop". A field that does not apply is `None`.
    """

    kind: str
    file: str
    line: int | None
    step: int
    invocation: int
    buffer: str | None
    index: int | None
    length: int | None
    place: int | None
    origin: Origin | None
    other: Rival | None
    message: str = field(repr=False, compare=False)

    def __str__(self) -> str:
        return self.message


@dataclass(frozen=True)
class PoolSnapshot(HasCard):
    """A pool's living, with its births, deaths and refused births so far."""

    name: str
    step: int
    capacity: int
    alive: int
    births: int
    deaths: int
    refused: int
    _shown: Shown = field(repr=False, compare=False)


@dataclass(frozen=True)
class GridSnapshot(HasCard):
    """How the points lie in a grid of neighbours. Those `left_out` had a coordinate that was not finite."""

    name: str
    step: int
    points: int
    left_out: int
    outside: int
    cells: list[int]
    cell_size: list[float]
    occupied: int
    fullest: int
    _shown: Shown = field(repr=False, compare=False)


@dataclass(frozen=True, eq=False)
class Value(HasCard):
    """What a line assigned to one name.

    `min` and `max` have an entry for each component, and are empty if no value was finite. `samples` has a row for each value
    that was drawn. Only StackSL has a `column`.
    """

    name: str
    column: int | None
    count: int
    nan_count: int
    inf_count: int
    min: list[float]
    max: list[float]
    samples: NDArray[Any] = field(repr=False)
    _shown: Shown = field(repr=False)


@dataclass(frozen=True)
class Branch:
    """How often a condition was tested, and how often it was true."""

    reached: int
    taken: int


@dataclass(frozen=True)
class Loop:
    """How often a loop was begun, and how often its body ran in all."""

    entered: int
    trips: int


@dataclass(frozen=True, eq=False)
class Line:
    """An inspected line's figures. They are of `step`, the last in which its shader ran, which is `None` before the first."""

    file: str
    line: int
    step: int | None
    runs: int
    values: list[Value]
    branches: list[Branch]
    loops: list[Loop]


@dataclass(frozen=True)
class Followed:
    """One value that the followed invocation assigned, with an entry for each component."""

    file: str
    line: int
    name: str
    column: int | None
    value: list[float]


class Lines(HasCard, list[Line]):
    """The inspected lines. It prints as the annotated listing, and a notebook shows that."""

    def __init__(self, lines: Iterable[Line], shown: Shown) -> None:
        super().__init__(lines)
        self._shown = shown

    def at(self, file: str, line: int) -> Line:
        """The line with this number, in the file as the scene names it."""
        for known in self:
            if (known.file, known.line) == (file, line):
                return known
        raise UnknownNameError(f"{file}:{line} is not an inspected line with figures")


@dataclass(frozen=True)
class Inspection:
    """All that the inspector has."""

    lines: list[Line]
    followed: list[Followed]
    followed_is_cut: bool
    shown: Shown


@dataclass(frozen=True)
class Snapshots:
    """A snapshot of every instrument."""

    probes: list[ProbeSnapshot]
    stats: list[StatsSnapshot]
    pools: list[PoolSnapshot]
    grids: list[GridSnapshot]


@dataclass(frozen=True)
class Facts:
    """What stays the same while a scene runs. Each array's name comes with its description."""

    name: str
    device: str
    params: list[tuple[str, Any]]
    knobs: list[str]
    arrays: list[tuple[str, str]]
    can_be_shown: bool
