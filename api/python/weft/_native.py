"""The native library. ctypes releases the interpreter lock for each call."""

import ctypes
import weakref
from ctypes import c_bool, c_char_p, c_int, c_int32, c_int64, c_size_t, c_void_p
from pathlib import Path
from typing import Any

from weft._errors import BY_KIND, Fail
from weft._errors import WeftError as WeftError

_ERROR = "error"
_P = c_void_p

# The result and then the parameters of each function, which is named without "weft_".
_SIGNATURES: dict[str, list[Any]] = {
    "version": [c_char_p],
    "error_message": [c_char_p, _P],
    "error_get_kind": [c_int32, _P],
    "error_free": [None, _P],
    "device_open": [_ERROR, c_char_p, c_char_p, _P],
    "device_free": [None, _P],
    "python_run": [_ERROR, _P, _P, c_size_t, _P, c_size_t, _P],
    "python_loading": [_ERROR, _P, c_char_p, _P],
    "python_load_compiled": [_ERROR, _P, _P, c_char_p, c_char_p, c_size_t, _P],
    "model_input": [_P, _P, c_size_t],
    "model_output": [_P, _P, c_size_t],
    "model_free": [None, _P],
    "port_name": [c_char_p, _P],
    "port_dtype": [c_int32, _P],
    "port_rank": [c_size_t, _P],
    "port_dim": [c_int64, _P, c_size_t],
    "port_dim_name": [c_char_p, _P, c_size_t],
    "tensor_over_memory": [_ERROR, c_int32, _P, c_size_t, _P, c_size_t, _P],
    "tensor_dtype": [c_int32, _P],
    "tensor_rank": [c_size_t, _P],
    "tensor_dims": [ctypes.POINTER(c_int64), _P],
    "tensor_data": [_P, _P],
    "tensor_free": [None, _P],
    "session_create": [_ERROR, _P, _P],
    "session_start": [_ERROR, _P, _P, c_size_t, _P],
    "session_reset_state": [_ERROR, _P],
    "session_truncate_state": [_ERROR, _P, c_int64],
    "session_free": [None, _P],
    "run_cancel": [None, _P],
    "run_wait_for": [c_int, _P, c_int64],
    "run_wait": [_ERROR, _P, _P, c_size_t],
    "run_free": [None, _P],
    "python_options": [_ERROR, c_char_p, c_bool, c_int32, c_char_p, _P],
    "python_keep_fp32": [_ERROR, _P, c_char_p],
    "python_bound": [_ERROR, _P, c_char_p, c_int64, c_int64],
    "python_constant": [_ERROR, _P, c_char_p, _P],
    "python_options_free": [None, _P],
    "python_compile": [_ERROR, _P, c_char_p, c_char_p],
    "python_state": [_ERROR, _P, c_char_p, c_char_p],
    "python_narrow_output": [_ERROR, _P, c_char_p, c_bool],
    "python_float_activations": [None, _P, c_bool],
    "python_has_state": [c_bool, _P],
    "python_rank": [_ERROR, _P, c_char_p, c_int],
    "python_split_dim": [_ERROR, _P, c_char_p],
    "python_assume": [_ERROR, _P, c_char_p],
    "python_open": [_ERROR, _P, _P, c_char_p, c_char_p, c_size_t, _P],
    "python_port": [_P, _P, c_int, c_size_t],
    "python_model_for": [_ERROR, _P, _P, _P, c_size_t, _P],
    "python_variants_free": [None, _P],
}


def _raise_error(error: Any, *_: Any) -> Any:
    if error:
        message = library.weft_error_message(error).decode(errors="replace")
        kind = BY_KIND.get(library.weft_error_get_kind(error), Fail)
        library.weft_error_free(error)
        raise kind(message)


def _load() -> ctypes.CDLL:
    loaded = ctypes.CDLL(str(Path(__file__).parent / "lib" / "libweft_python.so"))
    for name, (result, *parameters) in _SIGNATURES.items():
        function = getattr(loaded, f"weft_{name}")
        function.argtypes = parameters
        function.restype = _P if result is _ERROR else result
        if result is _ERROR:
            function.errcheck = _raise_error
    return loaded


library = _load()


class Handle:
    """Owns a native object, and can be passed for it."""

    def __init__(self, address: int | None, kind: str) -> None:
        self._as_parameter_ = c_void_p(address)
        self.address = address
        self.keeps: object = None
        weakref.finalize(self, getattr(library, f"weft_{kind}_free"), address)


def make(kind: str, function: Any, *arguments: Any) -> Handle:
    """Calls a function whose last parameter gets a new object."""
    made = c_void_p()
    function(*arguments, ctypes.byref(made))
    return Handle(made.value, kind)


def encode(name: str) -> bytes:
    return name.encode(errors="surrogateescape")


def decode(name: bytes) -> str:
    return name.decode(errors="surrogateescape")


def version() -> str:
    return decode(library.weft_version())
