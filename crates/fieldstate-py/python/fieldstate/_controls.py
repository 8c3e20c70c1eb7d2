"""A scene's knobs and slots, as mappings."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, MutableMapping
from typing import TYPE_CHECKING, Any, SupportsFloat, TypeVar

from ._errors import ArgumentError

if TYPE_CHECKING:
    from ._scene import Scene

KnobValue = SupportsFloat | Iterable[SupportsFloat]
T = TypeVar("T")


class Glsl(str):
    """A slot's text in GLSL, where a plain string is StackSL: `sim.slots["force"] = fs.Glsl("return -force_in;")`."""

    __slots__ = ()


def lanes_of(name: str, value: Any) -> list[float]:
    """A knob's number, or the numbers of its vector."""
    plain = value.tolist() if hasattr(value, "tolist") else value
    lanes = list(plain) if isinstance(plain, Iterable) and not isinstance(plain, (str, bytes)) else [plain]
    if not all(isinstance(lane, SupportsFloat) for lane in lanes):
        raise ArgumentError(f"`{name}` takes a number or a vector of numbers, not {value!r}")
    try:
        return [float(lane) for lane in lanes]
    except OverflowError:
        raise ArgumentError(f"`{name}` cannot take a number that is out of the range of a float") from None


class Controls(MutableMapping[str, T]):
    """The values can be set, but the names are the scene's."""

    def __init__(self, scene: Scene) -> None:
        self._scene = scene

    def __delitem__(self, name: str) -> None:
        raise ArgumentError(f"`{name}` cannot be deleted, only set")

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def __repr__(self) -> str:
        return repr(dict(self))


class Knobs(Controls[Any]):
    """A scene's knobs by name. A value is a number or a `bool`, or a tuple of them, and a new one counts from the next step."""

    def __getitem__(self, name: str) -> Any:
        return self._scene._native.knob(name)

    def __setitem__(self, name: str, value: KnobValue) -> None:
        self._scene._native.set_knob(name, lanes_of(name, value))

    def __iter__(self) -> Iterator[str]:
        return iter(self._scene._facts.knobs)


class Slots(Controls[str]):
    """The text of each of a scene's slots. Setting one waits until the next step can run it, and an error leaves the old one."""

    def __getitem__(self, name: str) -> str:
        text, is_glsl = self._scene._native.slot(name)
        return Glsl(text) if is_glsl else text

    def __setitem__(self, name: str, text: str) -> None:
        self._scene._native.set_slot(name, text, isinstance(text, Glsl))
        self._scene._tell()

    def __iter__(self) -> Iterator[str]:
        return iter(dict.fromkeys(self._scene._native.slot_names()))
