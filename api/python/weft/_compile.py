"""The compiler and its options."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Literal, TypedDict

from numpy.typing import ArrayLike
from typing_extensions import Unpack

from weft._native import Handle, WeftError, encode, library, make
from weft._tensors import to_tensor

PathLike = str | os.PathLike[str]


class CompileOptions(TypedDict, total=False):
    """The command's compile flags."""

    target: Literal["auto", "cpu", "gpu", "adreno", "mali"]
    precision: Literal["fp32", "fp16"]
    keep_fp32: Sequence[str]
    storage: Literal["auto", "buffer", "texture"]
    bounds: Mapping[str, int | tuple[int, int]]
    constants: Mapping[str, ArrayLike]
    ranks: Mapping[str, int]
    split_dims: Sequence[str]
    assume: Sequence[str]
    state: Literal["auto"] | Mapping[str, str]
    last_position: Sequence[str]
    argmax: Sequence[str]
    activations: Literal["auto", "float"]
    tuning: PathLike


def _position(option: str, value: str, choices: list[str]) -> int:
    if value not in choices:
        raise ValueError(f"{option} is {value!r}, not one of {choices}")
    return choices.index(value)


def _texts(option: Sequence[str]) -> list[bytes]:
    return [encode(text) for text in ([option] if isinstance(option, str) else option)]


def native_options(options: CompileOptions) -> Handle:
    for name in options.keys() - CompileOptions.__annotations__.keys():
        raise TypeError(f"{name!r} is not one of {list(CompileOptions.__annotations__)}")
    handle = make(
        "python_options",
        library.weft_python_options,
        encode(options.get("target", "auto")),
        _position("precision", options.get("precision", "fp32"), ["fp32", "fp16"]),
        _position("storage", options.get("storage", "auto"), ["auto", "buffer", "texture"]) - 1,
        Path(options["tuning"]).read_bytes() if "tuning" in options else b"",
    )
    for pattern in _texts(options.get("keep_fp32", [])):
        library.weft_python_keep_fp32(handle, pattern)
    for dim in _texts(options.get("split_dims", [])):
        library.weft_python_split_dim(handle, dim)
    for condition in _texts(options.get("assume", [])):
        library.weft_python_assume(handle, condition)
    state = options.get("state", {})
    if isinstance(state, str):
        _position("state", state, ["auto"])
        library.weft_python_state(handle, None, None)
    else:
        for past, present in state.items():
            library.weft_python_state(handle, encode(past), encode(present))
    for output in _texts(options.get("last_position", [])):
        library.weft_python_narrow_output(handle, output, False)
    for output in _texts(options.get("argmax", [])):
        library.weft_python_narrow_output(handle, output, True)
    floats = _position("activations", options.get("activations", "auto"), ["auto", "float"])
    library.weft_python_float_activations(handle, floats)
    for name, rank in options.get("ranks", {}).items():
        library.weft_python_rank(handle, encode(name), rank)
    for name, bound in options.get("bounds", {}).items():
        low, high = bound if isinstance(bound, Sequence) else (bound, bound)
        library.weft_python_bound(handle, encode(name), low, high)
    for name, value in options.get("constants", {}).items():
        library.weft_python_constant(handle, encode(name), to_tensor(name, value))
    return handle


def compile(model: PathLike, output: PathLike, **options: Unpack[CompileOptions]) -> None:
    """Compiles an ONNX file to a .weft file, which is written whole or not at all."""
    if "tuning" in options and Path(output).exists() and Path(output).samefile(options["tuning"]):
        raise WeftError(f"{os.fspath(output)}: is the tuning file, so it is not written over")
    library.weft_python_compile(native_options(options), os.fsencode(model), os.fsencode(output))
