"""The arguments of `Scene`, in the plain forms that the extension takes."""

from __future__ import annotations

import numbers
import operator
import os
from collections.abc import Iterable
from dataclasses import dataclass
from typing import SupportsIndex

from ._controls import KnobValue, lanes_of
from ._errors import ArgumentError
from ._records import Device

Path = str | os.PathLike[str]


@dataclass(frozen=True)
class Request:
    """The scene is at `path`, unless there is a `text`. Each array is the bytes of a `.npy` file."""

    path: Path
    text: str | None
    texts: list[tuple[str, str]]
    arrays: list[tuple[str, bytes]]
    params: list[tuple[str, str]]
    knobs: list[tuple[str, list[float]]]
    device: str | None
    resume: Path | None
    allow_changes: bool
    restart_stats: bool
    guard: bool
    origins: bool
    races: bool
    inspect: list[str]
    probe: list[str]
    capture: list[str]
    follow: int | None


def setting_text(name: str, value: KnobValue | str) -> str:
    """A value as `--set` takes it, with all its digits."""
    if isinstance(value, str):
        return value
    if isinstance(value, numbers.Integral):
        return str(int(value))
    return ",".join(map(repr, lanes_of(name, value)))


def device_text(device: Device | int | str | None) -> str | None:
    """A device as `--device` takes it."""
    if device is None or isinstance(device, str):
        return device
    return f"#{whole(device.index if isinstance(device, Device) else device, 'device', bits=32)}"


def one_or_several(targets: str | Iterable[str]) -> list[str]:
    """A string is not taken for its letters."""
    return [os.fspath(it) for it in ([targets] if isinstance(targets, (str, os.PathLike)) else targets)]


def whole(given: SupportsIndex, name: str, *, bits: int, least: int = 0) -> int:
    """A count that is to fit so many bits."""
    number = operator.index(given)
    if not least <= number < 1 << bits:
        raise ArgumentError(f"`{name}` runs from {least} to {(1 << bits) - 1}, and cannot be {number}")
    return number
