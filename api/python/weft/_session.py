"""Runs a model, with the interface of ONNX Runtime."""

import ctypes
import itertools
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from typing_extensions import Unpack

from weft._compile import CompileOptions, PathLike, native_options
from weft._native import Handle, WeftError, decode, encode, library, make
from weft._onnxruntime import PROVIDER, RunOptions, SessionOptions
from weft._run import POLL_SECONDS, Run
from weft._tensors import DTYPES, to_tensor

_MAGIC = b"\x89WEFT"
_ONNX_TYPES = {"float32": "float", "float64": "double"}


@dataclass(frozen=True)
class NodeArg:
    """An input or an output. A dynamic dim is a name, or an expression over names."""

    name: str
    type: str  # Such as "tensor(float)".
    shape: list[int | str]


def _ports(model: Handle, port_at: Any) -> list[tuple[NodeArg, np.dtype[Any]]]:
    ports = []
    for port in itertools.takewhile(bool, (port_at(model, i) for i in itertools.count())):
        shape: list[int | str] = []
        for axis in range(library.weft_port_rank(port)):
            name = library.weft_port_dim_name(port, axis)
            shape.append(library.weft_port_dim(port, axis) if name is None else decode(name))
        dtype = DTYPES[library.weft_port_dtype(port)]
        kind = f"tensor({_ONNX_TYPES.get(dtype.name, dtype.name)})"
        ports.append((NodeArg(decode(library.weft_port_name(port)), kind, shape), dtype))
    return ports


def _is_compiled(model: Path | bytes) -> bool:
    if isinstance(model, bytes):
        return model.startswith(_MAGIC)
    if not model.is_file() or not os.access(model, os.R_OK):
        return model.suffix == ".weft"
    with model.open("rb") as file:
        return file.read(len(_MAGIC)) == _MAGIC or model.suffix == ".weft"


def _load(model: Path | bytes, device: Handle, options: CompileOptions) -> Handle:
    in_memory = isinstance(model, bytes)
    source = (model, len(model)) if isinstance(model, bytes) else (os.fsencode(model),)
    if not _is_compiled(model):
        load = library.weft_python_load_memory if in_memory else library.weft_python_load_file
        return make("model", load, native_options(options), device, *source)
    if options:
        raise TypeError(f"the model is already compiled, so {list(options)} cannot apply to it")
    load = library.weft_model_load_memory if in_memory else library.weft_model_load_file
    return make("model", load, device, *source)


class InferenceSession:
    """A .weft or ONNX model on a device. Any number of threads may run it at once.

    `device` is a position in `weft devices` or part of a name; the default is the first GPU, or
    else the first device. The options are for an ONNX model, which is compiled here. `sess_options`
    and the providers are ignored.
    """

    def __init__(
        self,
        path_or_bytes: PathLike | bytes,
        sess_options: SessionOptions | None = None,
        providers: Sequence[object] | None = None,
        provider_options: Sequence[object] | None = None,
        *,
        device: str | int = "",
        **options: Unpack[CompileOptions],
    ) -> None:
        opened = make("device", library.weft_device_open, encode(str(device)), None)
        model = path_or_bytes if isinstance(path_or_bytes, bytes) else Path(path_or_bytes)
        self._model = _load(model, opened, options)
        self._inputs = _ports(self._model, library.weft_model_input)
        self._outputs = _ports(self._model, library.weft_model_output)
        self._idle: list[Handle] = []  # Native sessions: as many as there have been runs at once.

    def get_inputs(self) -> list[NodeArg]:
        return [port for port, _ in self._inputs]

    def get_outputs(self) -> list[NodeArg]:
        return [port for port, _ in self._outputs]

    def get_providers(self) -> list[str]:
        return [PROVIDER]

    def run(
        self,
        output_names: Sequence[str] | None,
        input_feed: Mapping[str, ArrayLike],
        run_options: RunOptions | None = None,
    ) -> list[NDArray[Any]]:
        """Returns the outputs that are named or, for None, all of them.

        Ctrl-C, or setting `run_options.terminate` in another thread, cancels the run.
        """
        if run_options is not None and run_options.terminate:
            raise WeftError("the run was cancelled, because RunOptions.terminate is set")
        run = self._start(output_names, input_feed, copy=False)
        try:
            while not run.wait(POLL_SECONDS):
                if run_options is not None and run_options.terminate:
                    break
        finally:
            run.cancel()
            run.wait()
        return run.result()

    def start(self, output_names: Sequence[str] | None, input_feed: Mapping[str, ArrayLike]) -> Run:
        """Like `run`, but returns at once. The inputs are copied, so they may then be changed."""
        return self._start(output_names, input_feed, copy=True)

    def _start(
        self, output_names: Sequence[str] | None, input_feed: Mapping[str, ArrayLike], *, copy: bool
    ) -> Run:
        inputs = [port.name for port in self.get_inputs()]
        outputs = [port.name for port in self.get_outputs()]
        _refuse([name for name in input_feed if name not in inputs], "input", "unknown", inputs)
        _refuse([name for name in inputs if name not in input_feed], "input", "missing", inputs)
        wanted = output_names or outputs
        _refuse([name for name in wanted if name not in outputs], "output", "unknown", outputs)
        tensors = [to_tensor(p.name, input_feed[p.name], t, copy=copy) for p, t in self._inputs]
        addresses = (ctypes.c_void_p * len(tensors))(*(tensor.address for tensor in tensors))
        try:
            session = self._idle.pop()
        except IndexError:
            session = make("session", library.weft_session_create, self._model)
        handle = make("run", library.weft_session_start, session, addresses, len(tensors))
        handle.keeps = tensors
        positions = [outputs.index(name) for name in wanted]
        return Run(handle, len(outputs), positions, lambda: self._idle.append(session))


def _refuse(names: list[str], role: str, problem: str, known: list[str]) -> None:
    if names:
        raise WeftError(f'{role} "{names[0]}" is {problem}; the model\'s {role}s are {known}')
