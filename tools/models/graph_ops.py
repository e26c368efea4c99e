"""Compares small graphs with ONNX Runtime: sequences, optionals, and types of a few bits."""

import sys
from collections.abc import Iterator
from typing import Any

import numpy as np
import onnx
from op_cases import RANDOM, Case, Inputs, f, main


def case(name: str, body: str, *constants: Any, opset: int = 21) -> Case:
    """The graph takes `x`, and `parts`, which add up to its second dim. It gives `y`."""
    numbers = "int64 zero = {0}, int64 one = {1}, int64 two = {2}, int64 last = {-1}"
    head = f"g (float[b, n, 3] x, int64[3] parts) => (y) <{numbers}, bool yes = {{1}}>"
    graph = onnx.parser.parse_graph(f"{head} {{ {body} }}")
    graph.initializer.extend(constants)

    def feed(b: int, n: int) -> Inputs:
        return {"x": f(b, n + 1, 3), "parts": np.array([n // 2, 0, n + 1 - n // 2])}

    return Case(name, feed, graph=graph, opset=opset)


def loop(start: str, body: str, end: str) -> str:
    """A trip for each row of `x`. The body turns the sequence `s` into `t`; `end` gets `all`."""
    return f"""
        shape = Shape(x)  n = Gather(shape, one)  first = {start}
        all = Loop(n, yes, first) <body = b (int64 i, bool c, seq(float[]) s) => (bool d, t) {{
            d = Identity(c)  row = Gather<axis = 1>(x, i)  {body}
        }}>
        {end}"""


def sequence_cases() -> Iterator[Case]:
    join = "y = ConcatFromSequence<axis = {}>({})".format
    split = "s = SplitToSequence<axis = 1>(x{}) ".format
    yield case("SplitToSequence", split(", two") + join(1, "s"))
    yield case("SplitToSequence", split(", parts") + join(1, "s"))
    yield case("SequenceAt", split(", two") + "y = SequenceAt(s, last)")
    yield case("SequenceAt", split("") + "i = Gather(parts, zero)  y = SequenceAt(s, i)")
    yield case(
        "SequenceErase",
        split(", two")
        + "t = SequenceInsert(s, x, one)  u = SequenceErase(t, zero)"
        + join(-2, "u"),
    )
    yield case("SequenceLength", split(", two") + "y = SequenceLength(s)")
    flat = "s = SplitToSequence<axis = 1, keepdims = 0>(x) "
    yield case("ConcatFromSequence", flat + "y = ConcatFromSequence<axis = -1, new_axis = 1>(s)")
    mapped = (
        "t = SequenceMap(s, x) <body = b (float[] p, float[] q) => (float[] r) { r = Mul(p, q) }>"
    )
    yield case("SequenceMap", f"m = Neg(x)  s = SequenceConstruct(x, m)  {mapped}" + join(2, "t"))
    empty = "SequenceEmpty()"
    twice = "m = Neg(row)  u = SequenceInsert(s, row)  t = SequenceInsert(u, m)"
    yield case("SequenceInsert", loop(empty, twice, join(1, "all")))
    growing = "zeros = Constant<value_ints = [0]>()  ones = Constant<value_ints = [1]>()"
    growing += " e = Add(i, ones)  part = Slice(x, zeros, e, ones)  t = SequenceInsert(s, part)"
    yield case("SequenceInsert", loop(empty, growing, join(1, "all")))
    running = "p = SequenceAt(s, last)  m = Relu(p)  q = Sub(m, x)  t = SequenceInsert(s, q)"
    yield case("SequenceInsert", loop("SequenceConstruct(x)", running, join(0, "all")))
    some = """odd = Mod(i, two)  keep = Equal(odd, zero)
        t = If(keep) <then_branch = a () => (p) { p = SequenceInsert(s, row) },
                      else_branch = e () => (q) { q = Identity(s) }>"""
    yield case("SequenceInsert", loop(empty, some, join(0, "all")))
    yield case("Optional", "o = Optional(x)  e = OptionalGetElement(o)  y = Neg(e)")


def narrow(name: str, kind: str, shape: list[int], values: Any) -> Any:
    number = getattr(onnx.TensorProto, kind)
    array = np.asarray(values).astype(onnx.helper.tensor_dtype_to_np_dtype(number))
    return onnx.numpy_helper.from_array(array.reshape(shape), name)


def type_cases() -> Iterator[Case]:
    floats = ["FLOAT8E4M3FN", "FLOAT8E4M3FNUZ", "FLOAT8E5M2", "FLOAT8E5M2FNUZ"]
    cubed = "s = Mul(x, x)  c = Mul(s, x)  e = Mul(c, s)  big = Mul(e, c)"
    for kind in ["BFLOAT16", *floats]:
        there = f"h = Cast<to = {getattr(onnx.TensorProto, kind)}>(big)"
        yield case("Cast", f"{cubed}  {there}  y = Cast<to = 1>(h)")
    step = narrow("step", "FLOAT", [], 0.21)
    for kind in floats:
        weights = narrow("w", kind, [3, 400], f(1200) ** 3)
        yield case(
            "DequantizeLinear", "m = DequantizeLinear(w, step)  y = MatMul(x, m)", weights, step
        )
    for kind, low in [("INT4", -8), ("UINT4", 0)]:
        weights = narrow("w", kind, [3, 41], RANDOM.integers(low, low + 16, 123))
        for axis, block, shape in [(1, 16, [3, 3]), (0, 2, [2, 41]), (1, 0, [41])]:
            scales = narrow("s", "FLOAT", shape, f(*shape))
            zeros = narrow("z", kind, shape, RANDOM.integers(low, low + 16, shape))
            body = f"m = DequantizeLinear<axis = {axis}, block_size = {block}>(w, s, z)"
            yield case("DequantizeLinear", body + " y = MatMul(x, m)", weights, scales, zeros)
        pair = "q = QuantizeLinear(x, step, z)  y = DequantizeLinear(q, step, z)"
        yield case("QuantizeLinear", pair, step, narrow("z", kind, [], 3))


if __name__ == "__main__":
    sys.exit(main([*sequence_cases(), *type_cases()], first_number=201))
