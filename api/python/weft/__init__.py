"""Compiles an ONNX model once, and runs it at any shape on OpenCL.

import weft
outputs = weft.InferenceSession("model.onnx").run(None, {"x": array})
"""

from weft._compile import CompileOptions, compile
from weft._models import NodeArg
from weft._native import WeftError, version
from weft._onnxruntime import (
    ExecutionMode,
    GraphOptimizationLevel,
    RunOptions,
    SessionOptions,
    get_available_providers,
)
from weft._run import Run
from weft._session import InferenceSession

__version__ = version()
del version

__all__ = [
    "CompileOptions",
    "ExecutionMode",
    "GraphOptimizationLevel",
    "InferenceSession",
    "NodeArg",
    "Run",
    "RunOptions",
    "SessionOptions",
    "WeftError",
    "compile",
    "get_available_providers",
]
