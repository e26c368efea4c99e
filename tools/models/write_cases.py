"""Writes MiniLM and ResNet-18 as cases for `weft check`, and prints their folders."""

import shutil
from pathlib import Path

import onnx
import zoo
from harness import Dims, reference


def write_case(name: str, model: Path, shapes: list[Dims]) -> None:
    folder = zoo.folder() / "cases" / name
    folder.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(model, folder / "model.onnx")
    session = reference(model, optimise=False)
    for number, dims in enumerate(shapes):
        data = folder / f"test_data_set_{number}"
        data.mkdir(exist_ok=True)
        feeds = zoo.inputs_for(dims)
        inputs = [feeds[port.name] for port in session.get_inputs()]
        for kind, tensors in (("input", inputs), ("output", session.run(None, feeds))):
            for i, tensor in enumerate(tensors):
                onnx.save_tensor(onnx.numpy_helper.from_array(tensor), data / f"{kind}_{i}.pb")
    print(folder)


# The shapes are small, since CPU drivers run GPU kernels slowly.
if __name__ == "__main__":
    write_case("minilm", zoo.minilm(), [zoo.text_dims(1, 1), zoo.text_dims(2, 13)])
    write_case("resnet18", zoo.resnet18(), [zoo.image_dims(2, 33, 57), zoo.image_dims(1, 64, 64)])
