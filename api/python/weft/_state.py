"""The one native session of a model that has state."""

import threading

from weft._models import Variant
from weft._native import Handle, WeftError, library, make


class StateHolder:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._variant: Variant | None = None
        self._session: Handle | None = None
        self._is_fresh = True

    def session_for(self, variant: Variant) -> Handle:
        """It refuses a run while it has another."""
        with self._lock:
            if self._session is None or variant is not self._variant:
                if not self._is_fresh:
                    raise WeftError(
                        "these inputs differ in structure from those that made the state; "
                        "call reset_state() first"
                    )
                self._session = make("session", library.weft_session_create, variant.model)
                self._variant = variant
            self._is_fresh = False
            return self._session

    def reset(self) -> None:
        with self._lock:
            if self._session is not None:
                library.weft_session_reset_state(self._session)
            self._is_fresh = True

    def truncate(self, length: int) -> None:
        if self._session is not None:
            library.weft_session_truncate_state(self._session, length)
        elif length != 0:
            raise WeftError(f"the state is empty, and cannot be truncated to {length}")
