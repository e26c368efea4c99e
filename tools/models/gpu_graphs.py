"""usage: gpu_graphs FOLDER

Writes the ONNX graphs of tools/gpu/networks.py without their weights, and the order in which those
belong in each one's external data.
"""

import importlib
import io
import json
import sys
import warnings
from pathlib import Path

import onnx
import torch
from onnx.external_data_helper import set_external_data


def main() -> None:
    sys.path.append(str(Path(__file__).parent.parent / "gpu"))
    networks = importlib.import_module("networks")
    folder = Path(sys.argv[1])
    warnings.simplefilter("ignore")
    for name, (_, [dims, *_]) in networks.SUITE.items():
        exported = io.BytesIO()
        torch.onnx.export(
            networks.build(name),
            (networks.sample(dims),),
            exported,
            input_names=["x"],
            output_names=["y"],
            dynamic_axes={
                "x": dict(zip((0, 1) if "seq" in dims else (0, 2, 3), dims, strict=True))
            },
            do_constant_folding=False,  # It would transpose weights, and lose their names.
            dynamo=False,
            opset_version=17,
        )
        model = onnx.load_from_string(exported.getvalue())
        offset = 0
        for weights in model.graph.initializer:
            set_external_data(weights, f"{name}.data", offset, len(weights.raw_data))
            offset += len(weights.raw_data)
            weights.ClearField("raw_data")
        (folder / f"{name}.onnx").write_bytes(model.SerializeToString())
        order = [weights.name for weights in model.graph.initializer]
        (folder / f"{name}.json").write_text(json.dumps(order))


if __name__ == "__main__":
    main()
