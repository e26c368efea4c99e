"""Puts pretrained models through each of ONNX Runtime's tools, and compares what those save.

Arguments choose by part of a name.
"""

import logging
import sys
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import judges
import onnx
import onnxruntime
import zoo
from harness import Tensors, WeftError, compare, reference, run
from onnxruntime import quantization

Tool = Callable[[Path, Path, list[Tensors]], None]


def optimise(source: Path, target: Path, feeds: list[Tensors]) -> None:
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_EXTENDED
    options.optimized_model_filepath = str(target)
    onnxruntime.InferenceSession(source, options, providers=["CPUExecutionProvider"])


def fuse(source: Path, target: Path, feeds: list[Tensors]) -> None:
    from onnxruntime.transformers.optimizer import optimize_model

    optimize_model(str(source), "bert", opt_level=0).save_model_to_file(str(target))


def halve(source: Path, target: Path, feeds: list[Tensors]) -> None:
    from onnxruntime.transformers.float16 import convert_float_to_float16

    onnx.save(convert_float_to_float16(onnx.load(source), keep_io_types=True), target)


def dynamic(source: Path, target: Path, feeds: list[Tensors]) -> None:
    quantization.quantize_dynamic(
        source,
        target,
        weight_type=quantization.QuantType.QUInt8,
        extra_options={"DefaultTensorType": onnx.TensorProto.FLOAT},
    )


def static(source: Path, target: Path, feeds: list[Tensors], form: str) -> None:
    remaining = iter(feeds)
    reader: Any = type("Reader", (), {"get_next": lambda self: next(remaining, None)})()
    quantization.quantize_static(
        source,
        target,
        reader,
        quant_format=quantization.QuantFormat[form],
        activation_type=quantization.QuantType.QUInt8,
        per_channel=onnx.load(source).opset_import[0].version >= 13,
        reduce_range=True,
    )


def four_bits(source: Path, target: Path, feeds: list[Tensors], form: str) -> None:
    from onnxruntime.quantization.matmul_nbits_quantizer import MatMulNBitsQuantizer

    # The tool declares opset 21 without converting older ops.
    quantiser = MatMulNBitsQuantizer(
        onnx.version_converter.convert_version(onnx.load(source), 21),
        block_size=32,
        quant_format=quantization.QuantFormat[form],
        op_types_to_quantize=("MatMul", "Gather") if form == "QOperator" else ("MatMul",),
    )
    quantiser.process()
    quantiser.model.save_model_to_file(str(target))


TOOLS: dict[str, Tool] = {
    "optimiser": optimise,
    "transformer optimiser": fuse,
    "float16": halve,
    "dynamic int8": dynamic,
    "static int8 ops": partial(static, form="QOperator"),
    "static int8 pairs": partial(static, form="QDQ"),
    "4-bit ops": partial(four_bits, form="QOperator"),
    "4-bit pairs": partial(four_bits, form="QDQ"),
}
SHARED = ["optimiser", "float16", "dynamic int8", "static int8 ops", "static int8 pairs"]
FOR_TEXT = ["transformer optimiser", "transformer optimiser, dynamic int8", "4-bit ops"]
FOR_TEXT += ["4-bit pairs", "dynamic int8, optimiser", "transformer optimiser, optimiser"]


def verdict(original: Path, steps: str, feeds: list[Tensors]) -> tuple[str, bool]:
    model = original
    for number, step in enumerate(steps.split(", ")):
        source, model = model, zoo.folder() / f"converted{number}.onnx"
        TOOLS[step](source, model, feeds)
    session, feed = reference(model, optimise=False), feeds[0]
    if "int8" not in steps and "float16" not in steps:
        return f"error {compare(model, session, feed):.0e}", True
    # A value that rounds to the other side of a step differs by the whole step, so the spread is
    # what the tool itself has cost.
    ours = run(model, feed, [session.get_outputs()[0].name])[0]
    before = reference(original, optimise=False).run(None, feed)[0]
    distance = judges.cosine_distance(ours, session.run(None, feed)[0])
    cost = judges.cosine_distance(before, session.run(None, feed)[0])
    passes = distance <= max(cost, judges.RANKED.unnoticed)
    return f"1 - cosine {distance:.2g}; the tool's own {cost:.2g}", passes


def main() -> int:
    logging.disable(logging.WARNING)
    warnings.simplefilter("ignore")
    models = [
        ("ResNet-18", zoo.resnet18, [zoo.image_dims(2, 97, 130)], ["static int8 pairs, optimiser"]),
        ("MiniLM", zoo.minilm, [zoo.text_dims(2, 33)], FOR_TEXT),
    ]
    failures = 0
    for name, make, shapes, own in models:
        for steps in SHARED + own:
            if not any(part in f"{name}, {steps}" for part in sys.argv[1:] or [""]):
                continue
            try:
                text, passes = verdict(make(), steps, [zoo.inputs_for(dims) for dims in shapes])
            except WeftError as problem:
                text, passes = str(problem), False
            print(f"{'ok  ' if passes else 'FAIL'} {name}, {steps}: {text}", flush=True)
            failures += not passes
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
