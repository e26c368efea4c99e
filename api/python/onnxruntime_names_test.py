"""Holds the names that Weft shares with ONNX Runtime to what ONNX Runtime does."""

import subprocess
import sys

import numpy as np
import onnx
import onnxruntime
import pytest

import weft
from weft.capi import onnxruntime_pybind11_state as our_errors

MODEL = onnx.parser.parse_model("""
    <ir_version: 8, opset_import: ["" : 18], producer_name: "maker", domain: "org.example",
     model_version: 300, doc_string: "Größe", metadata_props: ["labels": "a b", "empty": ""]>
    twice (float[rows, 2] x) => (float[both, 2] y) { y = Concat <axis = 0> (x, x) }""")
MODEL.graph.doc_string = "Repeats the rows."


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    path = tmp_path_factory.mktemp("models") / "twice.onnx"
    onnx.save(MODEL, path)
    return path


def test_describes_a_model_alike(path):
    theirs = onnxruntime.InferenceSession(path)
    for source in [path, path.read_bytes()]:
        ours = weft.InferenceSession(source)
        for name, value in vars(ours.get_modelmeta()).items():
            assert value == getattr(theirs.get_modelmeta(), name), name
        assert ours.get_outputs()[0].shape == theirs.get_outputs()[0].shape == ["both", 2]


def test_raises_the_same_kinds(path):
    for module, errors in [
        (weft, our_errors),
        (onnxruntime, onnxruntime.capi.onnxruntime_pybind11_state),
    ]:
        with pytest.raises(errors.NoSuchFile):
            module.InferenceSession("missing.onnx")
        session = module.InferenceSession(path)
        x = np.ones((1, 2), np.float32)
        for feeds in [{"x": x.T}, {"x": x.astype(np.int32)}, {"x": x, "z": x}]:
            with pytest.raises(errors.InvalidArgument):
                session.run(None, feeds)


def test_options_have_the_same_defaults():
    for name, value in vars(weft.SessionOptions).items():
        if not name.startswith("_") and not callable(value):
            theirs = getattr(onnxruntime.SessionOptions(), name)
            assert value == getattr(theirs, "value", theirs), name


def test_refuses_what_promises_a_result(path):
    for name, value in [("optimized_model_filepath", "out.onnx"), ("enable_profiling", True)]:
        options = weft.SessionOptions()
        setattr(options, name, value)
        with pytest.raises(our_errors.NotImplemented, match=name):
            weft.InferenceSession(path, options)
    with pytest.raises(weft.WeftError, match="provider_library"):
        weft.IOBinding(weft.InferenceSession(path)).bind_output("y")


def test_stands_in_for_the_package():
    script = """if True:
        import sys, numpy, weft
        sys.modules["onnxruntime"] = weft
        from onnxruntime.capi.onnxruntime_pybind11_state import InvalidArgument
        from onnxruntime.transformers.io_binding_helper import TypeHelper
        assert issubclass(InvalidArgument, weft.WeftError)
        assert TypeHelper.ort_type_to_numpy_type("tensor(float)") is numpy.float32"""
    subprocess.run([sys.executable, "-c", script], check=True)
