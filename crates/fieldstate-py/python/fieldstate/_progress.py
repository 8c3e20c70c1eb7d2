"""The progress bar of a long run, in a notebook or on a terminal."""

from __future__ import annotations

import sys
import time
from datetime import timedelta
from typing import Any

# Both in seconds.
SHOW_AFTER = 0.5
REDRAW_EVERY = 0.2
BAR_LETTERS = 20


def is_in_notebook() -> bool:
    """A kernel has imported IPython already."""
    ipython = sys.modules.get("IPython")
    return ipython is not None and hasattr(ipython.get_ipython(), "kernel")


class Progress:
    """It appears only once the run has lasted a while. If `is_wanted` is `None`, it stays out of logs."""

    def __init__(self, total: int, started: float, is_wanted: bool | None) -> None:
        self._total, self._started, self._due = total, started, started + SHOW_AFTER
        self._in_notebook = is_in_notebook()
        is_watched = self._in_notebook or (sys.stderr is not None and sys.stderr.isatty())
        self._is_wanted = is_watched if is_wanted is None else is_wanted
        self._display: Any = None
        self._line = ""

    def show(self, done: int) -> None:
        """Redraw it, if that is due."""
        if self._is_wanted and time.monotonic() >= self._due:
            self._draw(done, is_last=False)
            self._due = time.monotonic() + REDRAW_EVERY

    def end(self, done: int) -> None:
        """Leave it showing how far the run got."""
        if self._line:
            self._draw(done, is_last=True)

    def _draw(self, done: int, *, is_last: bool) -> None:
        seconds = time.monotonic() - self._started
        rate = done / seconds
        text = f"{done:,} of {self._total:,} steps, {rate:,.{0 if rate >= 100 else 1}f} a second"
        if is_last and done < self._total:
            # The call that was interrupted never said how far it had got.
            text = f"stopped after {seconds:.1f} s"
        elif is_last:
            text += f", in {seconds:.1f} s"
        elif done and (left := (self._total - done) / rate) < timedelta.max.total_seconds():
            text += f", {timedelta(seconds=round(left))} left"
        share = done / self._total
        line = f"[{'#' * int(share * BAR_LETTERS):<{BAR_LETTERS}}] {text}"
        if self._in_notebook:
            html = f'<progress value="{share:.4f}" style="width:300px;vertical-align:middle"></progress> {text}'
            self._draw_in_notebook({"text/plain": line, "text/html": html})
        else:
            print(f"\r{line:<{len(self._line)}}", end="\n" if is_last else "", file=sys.stderr, flush=True)
        self._line = line

    def _draw_in_notebook(self, forms: dict[str, str]) -> None:
        if self._display is None:
            self._display = sys.modules["IPython.display"].display(forms, raw=True, display_id=True)
        else:
            self._display.update(forms, raw=True)
