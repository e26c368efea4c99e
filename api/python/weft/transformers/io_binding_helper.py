"""From the `type` of an input or an output to a dtype."""

import importlib
from typing import Any

import numpy as np

from weft._models import ONNX_TYPES


class TypeHelper:
    @staticmethod
    def ort_type_to_numpy_type(ort_type: str) -> Any:
        name = ort_type.removeprefix("tensor(").removesuffix(")")
        return np.dtype({onnx: ours for ours, onnx in ONNX_TYPES.items()}.get(name, name)).type

    @staticmethod
    def ort_type_to_torch_type(ort_type: str) -> Any:
        name = np.dtype(TypeHelper.ort_type_to_numpy_type(ort_type)).name
        return getattr(importlib.import_module("torch"), name)
