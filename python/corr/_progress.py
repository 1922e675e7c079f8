"""The bar that a long call shows in a terminal or a notebook."""

import sys
import threading
import time
from typing import TextIO

_WIDTH = 30
_SECONDS_BETWEEN_DRAWINGS = 0.2


class ProgressBar:
    def __init__(self, seconds_gone: float) -> None:
        self._stream = _watched_stream()
        self._start = time.monotonic() - seconds_gone
        self._next_drawing = 0.0
        self._length = 0

    def show(self, share: float) -> None:
        now = time.monotonic()
        if now < self._next_drawing:
            return
        self._next_drawing = now + _SECONDS_BETWEEN_DRAWINGS
        share = min(max(share, 0), 1)
        line = f"[{'#' * int(share * _WIDTH):{_WIDTH}}] {int(share * 100):3}%"
        if share > 0.001:
            minutes, seconds = divmod(int((now - self._start) * (1 - share) / share), 60)
            line += f"  {minutes}:{seconds:02} left"
        self._draw(line)

    def clear(self) -> None:
        self._draw("", end="\r")

    def _draw(self, line: str, end: str = "") -> None:
        if self._stream is not None:
            # Notebooks follow a carriage return, but not a terminal's code to erase the line.
            print("\r" + line.ljust(self._length), end=end, file=self._stream, flush=True)
            self._length = len(line)


def _watched_stream() -> TextIO | None:
    if threading.current_thread() is not threading.main_thread():
        return None
    # A notebook shows standard error as if it were an error.
    if type(sys.stdout).__module__.startswith("ipykernel"):
        return sys.stdout
    return sys.stderr if sys.stderr is not None and sys.stderr.isatty() else None
