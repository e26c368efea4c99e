"""Loads a .weft or ONNX model, and finds the native model that suits a run's inputs."""

import ctypes
import itertools
import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from weft._compile import CompileOptions, native_options
from weft._description import Description, describe
from weft._errors import NoSuchFile
from weft._loading import Loading
from weft._native import Handle, decode, encode, library, make
from weft._tensors import DTYPES

_MAGIC = b"\x89WEFT"
ONNX_TYPES = {"float32": "float", "float64": "double"}


@dataclass(frozen=True)
class NodeArg:
    """An input or an output. A dynamic dim is a name, or an expression over names."""

    name: str
    type: str  # Such as "tensor(float)".
    shape: list[int | str]


Ports = dict[str, tuple[NodeArg, np.dtype[Any]]]


def _ports(port_at: Callable[[int], Any]) -> Ports:
    ports = {}
    for port in itertools.takewhile(bool, map(port_at, itertools.count())):
        shape: list[int | str] = []
        for axis in range(library.weft_port_rank(port)):
            dim = library.weft_port_dim_name(port, axis)
            shape.append(library.weft_port_dim(port, axis) if dim is None else decode(dim))
        dtype = DTYPES[library.weft_port_dtype(port)]
        kind = f"tensor({ONNX_TYPES.get(dtype.name, dtype.name)})"
        name = decode(library.weft_port_name(port))
        ports[name] = (NodeArg(name, kind, shape), dtype)
    return ports


def _name_dims(port: NodeArg, names: list[str]) -> None:
    """Gives an output's dynamic dims the exporter's names, where it has any."""
    if len(names) == len(port.shape):
        for axis, name in enumerate(names):
            if name and isinstance(port.shape[axis], str):
                port.shape[axis] = name


class Variant:
    """A native model, and its sessions: as many as there have been runs at once."""

    def __init__(self, model: Any) -> None:
        self.model = model
        self.inputs = _ports(partial(library.weft_model_input, model))
        self.has_state: bool = library.weft_python_has_state(model)
        self.idle: list[Handle] = []


def _source(model: Path | bytes) -> tuple[bytes | None, bytes | None, int]:
    return (None, model, len(model)) if isinstance(model, bytes) else (os.fsencode(model), None, 0)


class CompiledModel:
    def __init__(self, model: Path | bytes, device: Handle, loading: Loading) -> None:
        loader, native = library.weft_python_load_compiled, loading.add_to(native_options({}))
        handle = loading.call(make, "model", loader, native, device, *_source(model))
        self._variant = Variant(handle)
        self.inputs = self._variant.inputs
        self.defaults: Ports = {}
        self.description = Description()
        self.outputs = _ports(partial(library.weft_model_output, handle))

    def variant_for(self, tensors: Mapping[str, Handle]) -> Variant:
        return self._variant


class OnnxModel:
    """It is built again for inputs of another structure."""

    def __init__(
        self, model: Path | bytes, device: Handle, options: CompileOptions, loading: Loading
    ) -> None:
        self._loading = loading
        opener, native = library.weft_python_open, loading.add_to(native_options(options))
        self._handle = loading.call(
            make, "python_variants", opener, native, device, *_source(model)
        )
        self._handle.keeps = model
        self.inputs, self.defaults, self.outputs = (
            _ports(partial(library.weft_python_port, self._handle, kind)) for kind in range(3)
        )
        self._variants: dict[int | None, Variant] = {}
        self.description = describe(model)
        for name, (port, _) in self.outputs.items():
            _name_dims(port, self.description.output_dims.get(name, []))

    def variant_for(self, tensors: Mapping[str, Handle]) -> Variant:
        names = (ctypes.c_char_p * len(tensors))(*map(encode, tensors))
        addresses = (ctypes.c_void_p * len(tensors))(*(t.address for t in tensors.values()))
        model = ctypes.c_void_p()
        find = library.weft_python_model_for
        self._loading.call(find, self._handle, names, addresses, len(tensors), ctypes.byref(model))
        if model.value not in self._variants:
            self._variants[model.value] = Variant(model)
        return self._variants[model.value]


def _is_compiled(model: Path | bytes) -> bool:
    if isinstance(model, bytes):
        return model.startswith(_MAGIC)
    if not model.is_file() or not os.access(model, os.R_OK):
        return model.suffix == ".weft"
    with model.open("rb") as file:
        return file.read(len(_MAGIC)) == _MAGIC or model.suffix == ".weft"


def load(
    model: Path | bytes, device: Handle, options: CompileOptions, loading: Loading
) -> CompiledModel | OnnxModel:
    if isinstance(model, Path) and not os.access(model, os.F_OK):
        raise NoSuchFile(f"{model}: cannot open: there is no such file")
    if not _is_compiled(model):
        return OnnxModel(model, device, options, loading)
    if options:
        raise TypeError(f"the model is already compiled, so {list(options)} cannot apply to it")
    return CompiledModel(model, device, loading)
