"""Tests the installed package. tools/adoption/run runs this."""

import importlib.metadata
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import onnx
import pytest

import weft

CASES = Path(__file__).parents[2] / "testing/cases"


def parse(text):
    header = '<ir_version: 8, opset_import: ["" : 18]>'
    return onnx.parser.parse_model(header + text).SerializeToString()


AFFINE = parse("""
    affine (float[n, 2] x, int64 k) => (float[n, 2] y, bool[n, 2] positive) {
        shift = Cast <to = 1> (k)
        y = Add (x, shift)
        positive = Greater (x, shift)
    }""")


@pytest.fixture(scope="module")
def session():
    options = weft.SessionOptions()
    options.graph_optimization_level = weft.GraphOptimizationLevel.ORT_ENABLE_ALL
    return weft.InferenceSession(AFFINE, options, providers=["CPUExecutionProvider"])


def test_the_versions_agree():
    assert weft.__version__ == importlib.metadata.version("weft")
    module = (Path(__file__).parents[2] / "MODULE.bazel").read_text()
    assert f'"weft",\n    version = "{weft.__version__}"' in module


def test_describes_ports_as_onnx_runtime_does(session):
    assert session.get_inputs() == [
        weft.NodeArg("x", "tensor(float)", ["n", 2]),
        weft.NodeArg("k", "tensor(int64)", []),
    ]
    assert [port.type for port in session.get_outputs()] == ["tensor(float)", "tensor(bool)"]


def test_takes_any_layout_and_lists(session):
    x = np.arange(6, dtype=np.float32).reshape(3, 2)
    for given in [x, np.asfortranarray(x), x.astype(">f4"), np.repeat(x, 2, 0)[::2], x.tolist()]:
        positive, y = session.run(["positive", "y"], {"x": given, "k": 2})
        np.testing.assert_array_equal(y, x + 2, strict=True)
        np.testing.assert_array_equal(positive, x > 2, strict=True)
    assert session.run(None, {"x": x[:0], "k": np.int64(1)})[0].shape == (0, 2)


def test_errors_have_wefts_messages(session):
    x = np.ones((1, 2), np.float32)
    for names, feeds, message in [
        (None, {"x": x}, 'input "k" is missing'),
        (None, {"x": x, "k": 1, "z": 1}, 'input "z" is unknown'),
        (["z"], {"x": x, "k": 1}, 'output "z" is unknown'),
        (None, {"x": x.astype(float), "k": 1}, "has dtype float64, but the model takes float32"),
        (None, {"x": x, "k": 1.5}, "has floats"),
        (None, {"x": x.astype(str), "k": 1}, "is not supported"),
        (None, {"x": x.T, "k": 1}, 'input "x": dim 1'),
    ]:
        with pytest.raises(weft.WeftError, match=message):
            session.run(names, feeds)
    with pytest.raises(weft.WeftError, match=r"missing\.onnx: cannot open"):
        weft.InferenceSession("missing.onnx")
    with pytest.raises(weft.WeftError, match="no OpenCL device matches"):
        weft.InferenceSession(AFFINE, device="toaster")
    with pytest.raises(TypeError, match="'precison' is not one of"):
        weft.InferenceSession(AFFINE, precison="fp16")


def test_compiles_with_options(tmp_path):
    source, output = tmp_path / "größe 1.onnx", tmp_path / "model.weft"
    source.write_bytes(AFFINE)
    weft.compile(source, output, target="mali", bounds={"n": (1, 2)}, constants={"k": np.int64(3)})
    for model in [output, output.read_bytes()]:
        session = weft.InferenceSession(model)
        assert session.run(["y"], {"x": [[1, 2]]})[0].tolist() == [[4, 5]]
    with pytest.raises(weft.WeftError, match="above the bound 2"):
        session.run(None, {"x": np.ones((3, 2), np.float32)})
    with pytest.raises(TypeError, match="already compiled"):
        weft.InferenceSession(output, precision="fp16")


def test_matches_a_case_with_external_data():
    folder = CASES / "edge/external_data"
    given, expected = (
        onnx.numpy_helper.to_array(onnx.load_tensor(folder / f"test_data_set_0/{name}_0.pb"))
        for name in ["input", "output"]
    )
    session = weft.InferenceSession(folder / "model.onnx")
    actual = session.run(None, {session.get_inputs()[0].name: given})[0]
    np.testing.assert_allclose(actual, expected, rtol=1e-3, atol=1e-5)


def test_threads_share_a_session(session):
    def total(k):
        return session.run(["y"], {"x": np.zeros((k, 2), np.float32), "k": k})[0].sum()

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(total, range(200))) == [2 * k * k for k in range(200)]


def test_other_threads_go_on_during_a_run(monkeypatch):
    model = "square (float[n, n] x) => (float[n, n] y) { y = MatMul (x, x) }"
    session = weft.InferenceSession(parse(model))
    native = weft._native.library.weft_session_run
    entering = threading.Event()
    state = []

    def watched(*arguments):
        state.append("inside")
        entering.set()
        native(*arguments)
        state.append("done")

    monkeypatch.setattr(weft._native.library, "weft_session_run", watched)
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)  # No thread is made to give the lock up.
    try:
        with ThreadPoolExecutor(1) as pool:
            pool.submit(session.run, None, {"x": np.ones((1500, 1500), np.float32)})
            assert entering.wait(100)
            assert state == ["inside"]
    finally:
        sys.setswitchinterval(interval)
