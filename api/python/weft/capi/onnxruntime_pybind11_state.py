"""Weft's kinds of error, under ONNX Runtime's names."""

from weft._errors import Fail, InvalidArgument, NoSuchFile
from weft._errors import Unsupported as NotImplemented

__all__ = ["Fail", "InvalidArgument", "NoSuchFile", "NotImplemented"]
