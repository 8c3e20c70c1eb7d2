"""The exceptions and the warnings."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ._records import Diagnostic, Fault


class Error(Exception):
    """Any error of Fieldstate's. Its text is the command's, and `diagnostics` has the same as data."""

    diagnostics: Sequence[Diagnostic] = ()


class SceneError(Error):
    """A mistake in a scene, a shader or a slot."""


class ArgumentError(Error, ValueError):
    """A value that the scene cannot take, such as an array of the wrong shape."""


class UnknownNameError(Error, KeyError):
    """The scene has nothing of this name."""

    def __str__(self) -> str:
        # A KeyError would put the message in quotes.
        return Exception.__str__(self)


class ResumeError(Error):
    """The checkpoint cannot be read, or does not fit the scene."""


class FileError(Error, OSError):
    """A file could not be read or written."""


class DeviceError(Error):
    """There is no device that can run the scene, or the device has run out of memory or been lost."""


class ClosedError(Error):
    """The scene has been closed."""


class ForkError(Error):
    """The process was forked after its parent had used a device."""


class SceneWarning(UserWarning):
    """Something that is allowed, but was probably not meant."""


class FaultWarning(SceneWarning):
    """The guard has found a new fault, which is its `fault`."""

    fault: Fault
