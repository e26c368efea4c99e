"""Names that scripts for ONNX Runtime use. Most mean nothing to Weft."""

from enum import IntEnum

PROVIDER = "WeftExecutionProvider"


class GraphOptimizationLevel(IntEnum):
    ORT_DISABLE_ALL = 0
    ORT_ENABLE_BASIC = 1
    ORT_ENABLE_EXTENDED = 2
    ORT_ENABLE_ALL = 99


class ExecutionMode(IntEnum):
    ORT_SEQUENTIAL = 0
    ORT_PARALLEL = 1


class SessionOptions:
    """Takes any attribute, and changes nothing."""

    def __setattr__(self, name: str, value: object) -> None:
        super().__setattr__(name, value)

    def add_session_config_entry(self, key: str, value: str) -> None:
        """Changes nothing."""


class RunOptions:
    """Setting `terminate` cancels the runs that were given this. Other attributes do nothing."""

    terminate: bool = False

    def __setattr__(self, name: str, value: object) -> None:
        super().__setattr__(name, value)


def get_available_providers() -> list[str]:
    return [PROVIDER]
