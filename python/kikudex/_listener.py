"""Passes on a job's messages: progress, notes and warnings."""

import logging
import sys
import warnings
from collections.abc import Callable
from typing import Any, Self

from kikudex._errors import InputError

Progress = bool | Callable[[int, int], object] | None

LOGGER = logging.getLogger("kikudex")


def warn(message: str) -> None:
    """The warning points at the first line outside this package."""
    level, frame = 1, sys._getframe()
    while frame.f_back and frame.f_globals.get("__package__") == __package__:
        level, frame = level + 1, frame.f_back
    warnings.warn(message, stacklevel=level)


def is_interactive() -> bool:
    return "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())


class Listener:
    """The extension calls its methods on the thread that called the extension."""

    def __init__(self, progress: Progress) -> None:
        if not (progress is None or isinstance(progress, bool) or callable(progress)):
            raise InputError("progress must be True, False, or a function of (done, total)")
        self._callback = progress if callable(progress) else None
        self._shows = is_interactive() if progress is None else progress is True
        self._bar: Any = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._close_bar()

    def note(self, message: str) -> None:
        LOGGER.info(message)
        if self._shows:
            self._bars().write(f"note: {message}", file=sys.stderr)

    def warn(self, message: str) -> None:
        warn(message)

    def report(self, unit: str, done: float, total: float) -> None:
        if self._callback and unit == "patterns":
            self._callback(int(done), int(total))
        if not self._shows:
            return
        if self._bar is None:
            is_main = unit == "patterns"
            self._bar = self._bars()(
                total=int(total), unit=f" {unit}", leave=is_main, delay=0 if is_main else 0.5
            )
        self._bar.update(int(done) - self._bar.n)
        if done >= total:
            self._close_bar()

    @staticmethod
    def _bars() -> Any:
        # In a notebook without widgets the import warns, and then gives a bar of text.
        with warnings.catch_warnings(action="ignore"):
            from tqdm.auto import tqdm
        return tqdm

    def _close_bar(self) -> None:
        if self._bar is not None:
            self._bar.close()
            self._bar = None
