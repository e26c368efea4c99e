"""A run that has been started."""

import contextlib
import ctypes
import math
import time
from collections.abc import Callable
from typing import Any

from numpy.typing import NDArray

from weft._native import Handle, library
from weft._tensors import to_array

# Python handles a signal only between native calls, so none of them waits longer than this.
POLL_SECONDS = 0.01


class Run:
    """What `InferenceSession.start` returns. Dropping it cancels the run."""

    def __init__(
        self, handle: Handle, output_count: int, wanted: list[int], on_end: Callable[[], None]
    ) -> None:
        self._handle = handle
        self._output_count = output_count
        self._wanted = wanted
        self._on_end = [on_end]  # Emptied by the first thread to see the end.

    def cancel(self) -> None:
        """Returns at once. `result` then raises WeftError, unless the run has finished by then."""
        library.weft_run_cancel(self._handle)

    def wait(self, timeout: float | None = None) -> bool:
        """Whether the run has ended, after waiting for up to `timeout` seconds."""
        deadline = math.inf if timeout is None else time.monotonic() + timeout
        while True:
            left = max(0.0, min(POLL_SECONDS, deadline - time.monotonic()))
            if library.weft_run_wait_for(self._handle, math.ceil(left * 1000)):
                break
            if time.monotonic() >= deadline:
                return False
        with contextlib.suppress(IndexError):
            self._on_end.pop()()
        return True

    def result(self) -> list[NDArray[Any]]:
        """Waits for the end, and returns what `InferenceSession.run` would."""
        self.wait()
        outputs = (ctypes.c_void_p * self._output_count)()
        library.weft_run_wait(self._handle, outputs, len(outputs))
        tensors = [Handle(address, "tensor") for address in outputs]
        return [to_array(tensors[i]) for i in self._wanted]
