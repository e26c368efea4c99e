"""Between NumPy's arrays and native tensors."""

import ctypes
from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from weft._errors import InvalidArgument
from weft._native import Handle, library, make

# In the order of weft_dtype.
DTYPES = [
    np.dtype(code)
    for code in ["?", "i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f2", "f4", "f8"]
]


def _convert(name: str, array: NDArray[Any], dtype: np.dtype[Any]) -> NDArray[Any]:
    """Python's numbers as the model's dtype, if it holds them."""
    if array.size == 0:
        return array.astype(dtype)
    if array.dtype.kind not in "biuf":
        raise InvalidArgument(f'input "{name}": has None, text or another value that is no {dtype}')
    if array.dtype.kind == "f" and dtype.kind != "f":
        raise InvalidArgument(f'input "{name}": has floats, but the model takes {dtype}')
    with np.errstate(over="ignore"):
        converted = array.astype(dtype)
    lost = np.isinf(converted) & np.isfinite(array) if dtype.kind == "f" else converted != array
    if lost.any():
        raise InvalidArgument(
            f'input "{name}": {array[lost].flat[0]} is out of the range of {dtype}'
        )
    return converted


def to_tensor(
    name: str, value: ArrayLike, dtype: np.dtype[Any] | None = None, *, copy: bool = False
) -> Handle:
    """An array keeps its dtype, and a list takes `dtype`."""
    array = np.array(value) if copy else np.asarray(value)
    if dtype is not None and not hasattr(value, "dtype"):
        array = _convert(name, array, dtype)
    native = array.dtype.newbyteorder("=")
    if native not in DTYPES:
        raise InvalidArgument(f'input "{name}": dtype {array.dtype} is not supported')
    array = np.asarray(array, native, order="C")
    dims = (ctypes.c_int64 * array.ndim)(*array.shape)
    arguments = (DTYPES.index(native), dims, array.ndim, array.ctypes.data, array.nbytes)
    tensor = make("tensor", library.weft_tensor_over_memory, *arguments)
    tensor.keeps = array
    return tensor


def to_array(tensor: Handle) -> NDArray[Any]:
    """The array has the memory of the tensor, which is on the host."""
    dims = library.weft_tensor_dims(tensor)
    shape = [dims[axis] for axis in range(library.weft_tensor_rank(tensor))]
    memory = {
        "version": 3,
        "data": (library.weft_tensor_data(tensor), False),
        "shape": tuple(shape),
        "typestr": DTYPES[library.weft_tensor_dtype(tensor)].str,
    }
    return np.asarray(SimpleNamespace(__array_interface__=memory, keeps=tensor))
