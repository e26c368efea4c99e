"""Runs a model, with the interface of ONNX Runtime."""

import ctypes
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from numpy.typing import ArrayLike, NDArray
from typing_extensions import Unpack

from weft._compile import CompileOptions, PathLike
from weft._loading import Loading, OnProgress
from weft._models import NodeArg, load
from weft._native import WeftError, encode, library, make
from weft._onnxruntime import PROVIDER, RunOptions, SessionOptions
from weft._run import POLL_SECONDS, Run
from weft._tensors import to_tensor


class InferenceSession:
    """A .weft or ONNX model on a device. Any number of threads may run it at once.

    `device` is a position in `weft devices` or part of a name; the default is the first GPU, or
    else the first device. The options are for an ONNX model, which is compiled here. `sess_options`
    and the providers are ignored.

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
        prebuilt: PathLike | None = None,
        on_progress: OnProgress | None = None,
        **options: Unpack[CompileOptions],
    ) -> None:
        opened = make("device", library.weft_device_open, encode(str(device)), None)
        model = path_or_bytes if isinstance(path_or_bytes, bytes) else Path(path_or_bytes)
        self._model = load(model, opened, options, Loading(prebuilt, on_progress))

    def get_inputs(self) -> list[NodeArg]:
        return [port for port, _ in self._model.inputs.values()]

    def get_overridable_initializers(self) -> list[NodeArg]:
        """Inputs that a run may leave out."""
        return [port for port, _ in self._model.defaults.values()]

    def get_outputs(self) -> list[NodeArg]:
        return [port for port, _ in self._model.outputs.values()]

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
        try:
            session = variant.idle.pop()
        except IndexError:
            session = make("session", library.weft_session_create, variant.model)
        handle = make("run", library.weft_session_start, session, addresses, len(addresses))
        handle.keeps = given
        positions = [outputs.index(name) for name in wanted]
        return Run(handle, len(outputs), positions, lambda: variant.idle.append(session))


def _refuse(names: list[str], role: str, problem: str, known: list[str]) -> None:
    if names:
        raise WeftError(f'{role} "{names[0]}" is {problem}; the model\'s {role}s are {known}')
