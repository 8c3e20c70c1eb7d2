"""Passes on a scene's warnings, and prints its notes and what its shaders print."""

from __future__ import annotations

import sys
import warnings
from collections import deque
from types import FrameType

from ._errors import FaultWarning

# Its own, and the standard library's mixins of a mapping.
INNER_MODULES = ("fieldstate", "collections")


def tell(news: deque[Warning | str]) -> None:
    """A filter can turn a warning into an exception. Later warnings then stay for the next time, but for those of faults: its
    handler must be able to read `faults`, which has them all.
    """
    while True:
        try:
            item = news.popleft()
        except IndexError:
            return
        if isinstance(item, str):
            print(item.rstrip("\n"), file=sys.stderr)
            continue
        try:
            warnings.warn(item, stacklevel=level_of_the_user())
        except FaultWarning:
            for fault in [later for later in news.copy() if isinstance(later, FaultWarning)]:
                news.remove(fault)
            raise


def level_of_the_user() -> int:
    """The `stacklevel` at which this function's caller blames the user's line."""
    level = 1
    frame: FrameType | None = sys._getframe(1)
    while frame and frame.f_back and frame.f_globals.get("__name__", "").partition(".")[0] in INNER_MODULES:
        frame, level = frame.f_back, level + 1
    return level
