"""Compiles an ONNX model once, and runs it at any shape on OpenCL.

import weft
outputs = weft.InferenceSession("model.onnx").run(None, {"x": array})
"""

from weft._compile import CompileOptions, compile
from weft._description import ModelMetadata
from weft._installed import provider_library
from weft._models import NodeArg
from weft._native import WeftError, version
from weft._onnxruntime import (
    ExecutionMode,
    GraphOptimizationLevel,
    IOBinding,
    RunOptions,
    SessionOptions,
    disable_telemetry_events,
    get_available_providers,
    get_device,
    set_default_logger_severity,
    set_default_logger_verbosity,
)
from weft._run import Run
from weft._session import InferenceSession

__version__ = version()
del version

__all__ = [
    "CompileOptions",
    "ExecutionMode",
    "GraphOptimizationLevel",
    "IOBinding",
    "InferenceSession",
    "ModelMetadata",
    "NodeArg",
    "Run",
    "RunOptions",
    "SessionOptions",
    "WeftError",
    "compile",
    "disable_telemetry_events",
    "get_available_providers",
    "get_device",
    "provider_library",
    "set_default_logger_severity",
    "set_default_logger_verbosity",
]
