"""What an ONNX file says about itself: its metadata, and its names for the dims of outputs.

A parser of whole messages would copy the weights, so this steps over them in a mapping of the file.
"""

import mmap
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from weft._errors import InvalidArgument

Bytes = bytes | mmap.mmap


@dataclass
class ModelMetadata:
    producer_name: str = ""
    graph_name: str = ""
    domain: str = ""
    description: str = ""
    graph_description: str = ""
    version: int = 0
    custom_metadata_map: dict[str, str] = field(default_factory=dict)


@dataclass
class Description:
    metadata: ModelMetadata = field(default_factory=ModelMetadata)
    output_dims: dict[str, list[str]] = field(default_factory=dict)  # "" where a dim has no name.


def _varint(data: Bytes, at: int) -> tuple[int, int]:
    value = 0
    for i, byte in enumerate(data[at : at + 10]):
        value |= (byte & 0x7F) << 7 * i
        if byte < 0x80:
            return value, at + i + 1
    raise InvalidArgument("the model's metadata is damaged")


class _Message:
    """The fields of a Protobuf message, by their numbers."""

    def __init__(self, data: Bytes, at: int, end: int) -> None:
        self._data = data
        self._spans: dict[int, list[tuple[int, int]]] = {}
        self.integers: dict[int, int] = {}
        while at < min(end, len(data)):
            key, at = _varint(data, at)
            number, wire_type = divmod(key, 8)
            if wire_type == 0:
                self.integers[number], at = _varint(data, at)
            elif wire_type == 2:
                size, at = _varint(data, at)
                self._spans.setdefault(number, []).append((at, at + size))
                at += size
            else:
                at += {1: 8, 5: 4}.get(wire_type, 0)

    def each(self, number: int) -> Iterator["_Message"]:
        return (_Message(self._data, *span) for span in self._spans.get(number, []))

    def one(self, number: int) -> "_Message":
        return next(self.each(number), _Message(b"", 0, 0))

    def text(self, number: int, errors: str = "replace") -> str:
        start, end = self._spans.get(number, [(0, 0)])[-1]
        return self._data[start:end].decode(errors=errors)


def _read(data: Bytes) -> Description:
    """The numbers are those of onnx.proto."""
    model = _Message(data, 0, len(data))
    graph = model.one(7)
    metadata = ModelMetadata(
        producer_name=model.text(2),
        graph_name=graph.text(2),
        domain=model.text(4),
        description=model.text(6),
        graph_description=graph.text(10),
        version=model.integers.get(5, 0),
        custom_metadata_map={entry.text(1): entry.text(2) for entry in model.each(14)},
    )
    output_dims = {
        output.text(1, "surrogateescape"): [
            dim.text(2, "surrogateescape") for dim in output.one(2).one(1).one(2).each(1)
        ]
        for output in graph.each(12)
    }
    return Description(metadata, output_dims)


def describe(model: Path | bytes) -> Description:
    """Of an ONNX model that has been loaded. A pipe cannot be read again, and says nothing."""
    if isinstance(model, bytes):
        return _read(model)
    if not model.is_file():
        return Description()
    with model.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        return _read(data)
