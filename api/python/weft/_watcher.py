"""A callback for a long native call, through which Ctrl-C and other exceptions end it."""

import ctypes
from collections.abc import Callable, Generator
from typing import Any

from weft._native import WeftError

OnProgress = Callable[[float], object]
_Callback = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_double)


def _watch(
    on_progress: OnProgress | None, raised: list[BaseException]
) -> Generator[int, float, None]:
    # ctypes drops what a callback raises, and a function meets a pending Ctrl-C before it has
    # entered any `try`. A generator is within one when it resumes.
    go_on = 1
    while True:
        try:
            while True:
                done = yield go_on
                go_on = 1
                if on_progress is not None:
                    on_progress(done)
        except GeneratorExit:
            return
        except BaseException as error:
            raised.append(error)
            go_on = 0


class Watcher:
    """It must outlive the native objects that hold its callback."""

    def __init__(self, on_progress: OnProgress | None) -> None:
        self._raised: list[BaseException] = []
        watcher = _watch(on_progress, self._raised)
        next(watcher)
        self.callback = _Callback(watcher.send)

    def call(self, function: Callable[..., Any], *arguments: Any) -> Any:
        """Calls what may use the callback, and raises whatever has stopped it."""
        try:
            return function(*arguments)
        except WeftError:
            if self._raised:
                raise self._raised.pop() from None
            raise
