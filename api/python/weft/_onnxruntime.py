"""Names that programs for ONNX Runtime use. docs/python.md lists those that have no effect."""

from enum import IntEnum
from typing import NoReturn

from weft._errors import Unsupported

# Programs check that the CPU's is there before they ask for it. Weft runs the model all the same.
PROVIDERS = ("WeftExecutionProvider", "CPUExecutionProvider")


def _refuse(what: str) -> NoReturn:
    raise Unsupported(f"{what} needs ONNX Runtime itself; use it with weft.provider_library()")


class GraphOptimizationLevel(IntEnum):
    ORT_DISABLE_ALL = 0
    ORT_ENABLE_BASIC = 1
    ORT_ENABLE_EXTENDED = 2
    ORT_ENABLE_ALL = 99


class ExecutionMode(IntEnum):
    ORT_SEQUENTIAL = 0
    ORT_PARALLEL = 1


class _Options:
    """Takes any attribute."""

    log_severity_level = -1
    log_verbosity_level = 0
    logid = ""

    def __init__(self) -> None:
        self._entries: dict[str, str] = {}

    def __setattr__(self, name: str, value: object) -> None:
        super().__setattr__(name, value)


class SessionOptions(_Options):
    """It changes nothing, and a session refuses one that asks for a file to be written."""

    enable_cpu_mem_arena = True
    enable_mem_pattern = True
    enable_profiling = False
    execution_mode = ExecutionMode.ORT_SEQUENTIAL
    graph_optimization_level = GraphOptimizationLevel.ORT_ENABLE_ALL
    inter_op_num_threads = 0
    intra_op_num_threads = 0
    optimized_model_filepath = ""

    def add_session_config_entry(self, key: str, value: str) -> None:
        self._entries[key] = value


def refuse_promises(options: SessionOptions | None) -> None:
    """`options` may be ONNX Runtime's own."""
    for name in ["optimized_model_filepath", "enable_profiling"]:
        if getattr(options, name, False):
            _refuse(f"SessionOptions.{name}")
    if getattr(options, "_entries", {}).get("ep.context_enable") == "1":
        _refuse("ep.context_enable")


class RunOptions(_Options):
    """Setting `terminate` cancels the runs that were given this. The rest does nothing."""

    terminate = False

    def add_run_config_entry(self, key: str, value: str) -> None:
        self._entries[key] = value

    def get_run_config_entry(self, key: str) -> str:
        return self._entries[key]


class IOBinding:
    """Programs make one whether or not they use it. Any use is refused."""

    def __init__(self, session: object) -> None:
        pass

    def _bind(self, *arguments: object, **named: object) -> NoReturn:
        _refuse("I/O binding")

    bind_input = bind_cpu_input = bind_output = _bind


def get_available_providers() -> list[str]:
    return list(PROVIDERS)


def get_device() -> str:
    """Where arrays are. Programs take "GPU" to mean CUDA."""
    return "CPU"


def disable_telemetry_events() -> None:
    """Weft has none."""


def set_default_logger_severity(severity: int) -> None:
    """Weft has no log."""


def set_default_logger_verbosity(verbosity: int) -> None:
    """Weft has no log."""
