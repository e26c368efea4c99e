"""Tests the installed package. tools/adoption/run runs this."""

import importlib.metadata
import multiprocessing
import os
import signal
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


def test_a_load_reports_progress_and_passes_over_a_bad_prebuilt_file(tmp_path, capfd):
    reports = []
    weft.InferenceSession(AFFINE, prebuilt=tmp_path / "none.kernels", on_progress=reports.append)
    assert reports == sorted(reports)
    assert (reports[0], reports[-1]) == (0, 1)
    assert "none.kernels: cannot open" in capfd.readouterr().err


def test_ctrl_c_stops_a_build():
    reports = []

    def interrupt(done):
        reports.append(done)
        signal.raise_signal(signal.SIGINT)

    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        weft.InferenceSession(AFFINE, on_progress=interrupt)
    signal.signal(signal.SIGINT, previous)
    assert reports == [0]


def test_the_versions_agree():
    assert weft.__version__ == importlib.metadata.version("weft-runtime")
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
        (None, {"x": None, "k": 1}, 'input "x": has None'),
        (None, {"x": [[1, None]], "k": 1}, 'input "x": has None'),
        (None, {"x": [["1", "2"]], "k": 1}, 'input "x": has None, text'),
        (None, {"x": x, "k": 2**63}, "out of the range of int64"),
        (None, {"x": [[1e39, 0]], "k": 1}, "out of the range of float32"),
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


COUNT = parse("""
    count (int64 trips, float[2] x) => (float[2] y) {
        y = Loop (trips, , x) <body = step (int64 i, bool go, float[2] a) => (bool on, float[2] b) {
            on = Identity (go)
            one = Constant <value_float = 1.0> ()
            b = Add (a, one)
        }>
    }""")
ENDLESS = {"trips": 2**62, "x": [0, 0]}


def assert_still_counts(session):
    assert session.run(None, {"trips": 3, "x": [0, 1]})[0].tolist() == [3, 4]


def test_a_started_run_is_waited_for_or_cancelled():
    session = weft.InferenceSession(COUNT)
    endless = session.start(None, ENDLESS)
    x = np.zeros(2, np.float32)
    short = session.start(None, {"trips": 200, "x": x})
    x[:] = 7
    assert short.result()[0].tolist() == [200, 200]
    assert not endless.wait(0.05)
    endless.cancel()
    with pytest.raises(weft.WeftError, match="cancelled"):
        endless.result()
    assert_still_counts(session)


def test_another_thread_terminates_a_run():
    session = weft.InferenceSession(COUNT)
    options = weft.RunOptions()
    threading.Timer(0.2, setattr, (options, "terminate", True)).start()
    for _ in range(2):
        with pytest.raises(weft.WeftError, match="cancelled"):
            session.run(None, ENDLESS, options)
    assert_still_counts(session)


def test_ctrl_c_ends_a_run():
    session = weft.InferenceSession(COUNT)
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        session.run(None, ENDLESS)
    signal.signal(signal.SIGINT, previous)
    assert_still_counts(session)


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_process_is_told_the_remedy(session):
    def child():
        with pytest.raises(weft.WeftError, match=r"fork.*spawn"):
            session.run(None, {"x": [[1, 2]], "k": 1})
        with pytest.raises(weft.WeftError, match=r"fork.*spawn"):
            weft.InferenceSession(AFFINE)

    process = multiprocessing.get_context("fork").Process(target=child, daemon=True)
    process.start()
    process.join(100)
    assert process.exitcode == 0


def test_only_a_seed_repeats_random_numbers():
    def draws(attribute):
        model = parse(
            f"noise () => (float[8] y) {{ y = RandomUniform <shape = [8]{attribute}> () }}"
        )
        sessions = [weft.InferenceSession(model) for _ in range(2)]
        runs = [session.start(None, {}) for session in sessions for _ in range(2)]
        return {run.result()[0].tobytes() for run in runs}

    assert len(draws("")) == 4
    assert len(draws(", seed = 5.0")) == 1


def test_compile_keeps_the_files_that_it_read(tmp_path):
    source, tuning = tmp_path / "model.onnx", tmp_path / "model.tuning"
    source.write_bytes(AFFINE)
    tuning.write_bytes((CASES.parent / "formats/1-resnet.tuning").read_bytes())
    for output in [source, tuning]:
        before = output.read_bytes()
        with pytest.raises(weft.WeftError, match=output.name):
            weft.compile(source, output, tuning=tuning)
        assert output.read_bytes() == before
