"""Runs a model, with the interface of ONNX Runtime."""

import copy
import ctypes
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from numpy.typing import ArrayLike, NDArray
from typing_extensions import Unpack

from weft._compile import CompileOptions, PathLike
from weft._description import ModelMetadata
from weft._errors import Fail, InvalidArgument
from weft._loading import Loading
from weft._models import NodeArg, load
from weft._native import Handle, encode, library, make
from weft._onnxruntime import PROVIDERS, RunOptions, SessionOptions, refuse_promises
from weft._run import Run
from weft._state import StateHolder
from weft._tensors import to_array, to_tensor
from weft._watcher import OnProgress, Watcher


class _Call(NamedTuple):
    session: Handle
    idle: list[Handle]  # Where the session goes back after the run.
    inputs: dict[str, Handle]
    addresses: Any  # Of those, in the model's order.
    output_count: int
    wanted: list[int]


class InferenceSession:
    """A .weft or ONNX model on a device. Any number of threads may run it at once.

    `device` is a position in `weft devices` or part of a name; the default is the first GPU, or
    else the first device. The options are for an ONNX model, which is compiled here. The providers,
    `sess_options` and `disabled_optimizers` change nothing.

    `prebuilt` is a file that `weft prebuild` has written. While kernels are built, `on_progress`
    gets the share that is done, from 0 to 1; whatever it raises, or Ctrl-C, stops the build.
    """

    def __init__(
        self,
        path_or_bytes: PathLike | bytes,
        sess_options: SessionOptions | None = None,
        providers: Sequence[object] | None = None,
        provider_options: Sequence[object] | None = None,
        *,
        device: str | int = "",
        disabled_optimizers: object = None,
        prebuilt: PathLike | None = None,
        on_progress: OnProgress | None = None,
        **options: Unpack[CompileOptions],
    ) -> None:
        refuse_promises(sess_options)
        # optimum reads this of ONNX Runtime's sessions.
        self._model_path = None if isinstance(path_or_bytes, bytes) else str(Path(path_or_bytes))
        opened = make("device", library.weft_device_open, encode(str(device)), None)
        model = path_or_bytes if isinstance(path_or_bytes, bytes) else Path(path_or_bytes)
        self._model = load(model, opened, options, Loading(prebuilt, on_progress))
        self._state = StateHolder()

    def reset_state(self) -> None:
        """Makes the state as it was before the first run."""
        self._state.reset()

    def truncate_state(self, length: int) -> None:
        """Keeps the first `length` positions of a state that grows."""
        self._state.truncate(length)

    def new_session(self) -> "InferenceSession":
        """Another session that shares this one's weights, and starts with an empty state."""
        other = copy.copy(self)
        other._state = StateHolder()
        return other

    def get_inputs(self) -> list[NodeArg]:
        return [port for port, _ in self._model.inputs.values()]

    def get_overridable_initializers(self) -> list[NodeArg]:
        """Inputs that a run may leave out."""
        return [port for port, _ in self._model.defaults.values()]

    def get_outputs(self) -> list[NodeArg]:
        return [port for port, _ in self._model.outputs.values()]

    def get_modelmeta(self) -> ModelMetadata:
        """That of an ONNX model. A .weft file has none."""
        return self._model.description.metadata

    def get_providers(self) -> list[str]:
        return list(PROVIDERS)

    def get_provider_options(self) -> dict[str, dict[str, str]]:
        return {provider: {} for provider in PROVIDERS}

    def set_providers(self, providers: object = None, provider_options: object = None) -> None:
        """Changes nothing."""

    def run(
        self,
        output_names: Sequence[str] | None,
        input_feed: Mapping[str, ArrayLike],
        run_options: RunOptions | None = None,
    ) -> list[NDArray[Any]]:
        """Returns the outputs that are named or, for None, all of them.

        Ctrl-C, or setting `run_options.terminate` in another thread, cancels the run.
        """

        def check(_done: float) -> None:
            if run_options is not None and run_options.terminate:
                raise Fail("the run was cancelled, because RunOptions.terminate is set")

        check(0)
        call = self._prepare(output_names, input_feed, copy=False)
        results = (ctypes.c_void_p * call.output_count)()
        watcher = Watcher(check)
        arguments = (call.addresses, len(call.addresses), results, len(results), watcher.callback)
        try:
            watcher.call(library.weft_python_run, call.session, *arguments)
        finally:
            tensors = [Handle(address, "tensor") for address in results if address]
            call.idle.append(call.session)
        return [to_array(tensors[i]) for i in call.wanted]

    def start(self, output_names: Sequence[str] | None, input_feed: Mapping[str, ArrayLike]) -> Run:
        """Like `run`, but returns at once. The inputs are copied, so they may then be changed."""
        call = self._prepare(output_names, input_feed, copy=True)
        arguments = (call.session, call.addresses, len(call.addresses))
        handle = make("run", library.weft_session_start, *arguments)
        handle.keeps = call.inputs
        idle, session = call.idle, call.session
        return Run(handle, call.output_count, call.wanted, lambda: idle.append(session))

    def _prepare(
        self, output_names: Sequence[str] | None, input_feed: Mapping[str, ArrayLike], *, copy: bool
    ) -> _Call:
        inputs, outputs = list(self._model.inputs), list(self._model.outputs)
        ports = self._model.inputs | self._model.defaults
        _refuse([name for name in input_feed if name not in ports], "input", "unknown", inputs)
        _refuse([name for name in inputs if name not in input_feed], "input", "missing", inputs)
        wanted = output_names or outputs
        _refuse([name for name in wanted if name not in outputs], "output", "unknown", outputs)
        given = {
            name: to_tensor(name, value, ports[name][1], copy=copy)
            for name, value in input_feed.items()
        }
        variant = self._model.variant_for(given)
        addresses = (ctypes.c_void_p * len(variant.inputs))(
            *(given[name].address for name in variant.inputs)
        )
        idle = [self._state.session_for(variant)] if variant.has_state else variant.idle
        try:
            session = idle.pop()
        except IndexError:
            session = make("session", library.weft_session_create, variant.model)
        positions = [outputs.index(name) for name in wanted]
        return _Call(session, idle, given, addresses, len(outputs), positions)


def _refuse(names: list[str], role: str, problem: str, known: list[str]) -> None:
    if names:
        raise InvalidArgument(f'{role} "{names[0]}" is {problem}; the model\'s {role}s are {known}')
