"""Passes a prebuilt file to a load, and its progress, and any Ctrl-C, back."""

import os

from weft._compile import PathLike
from weft._native import Handle, library
from weft._watcher import OnProgress, Watcher


class Loading(Watcher):
    def __init__(self, prebuilt: PathLike | None, on_progress: OnProgress | None) -> None:
        super().__init__(on_progress)
        self._prebuilt = b"" if prebuilt is None else os.fsencode(prebuilt)

    def add_to(self, options: Handle) -> Handle:
        library.weft_python_loading(options, self._prebuilt, self.callback)
        return options
