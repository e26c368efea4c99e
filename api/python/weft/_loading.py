"""Passes a prebuilt file to a load, and its progress, and any Ctrl-C, back."""

import ctypes
import os
from collections.abc import Callable, Generator
from typing import Any

from weft._compile import PathLike
from weft._native import Handle, WeftError, library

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


class Loading:
    """It must outlive the native objects that are made with its options."""

    def __init__(self, prebuilt: PathLike | None, on_progress: OnProgress | None) -> None:
        self._prebuilt = b"" if prebuilt is None else os.fsencode(prebuilt)
        self._raised: list[BaseException] = []
        watcher = _watch(on_progress, self._raised)
        next(watcher)
        self._callback = _Callback(watcher.send)

    def add_to(self, options: Handle) -> Handle:
        library.weft_python_loading(options, self._prebuilt, self._callback)
        return options

    def call(self, function: Callable[..., Any], *arguments: Any) -> Any:
        """Calls what may build kernels, and raises whatever has stopped it."""
        try:
            return function(*arguments)
        except WeftError:
            if self._raised:
                raise self._raised.pop() from None
            raise
