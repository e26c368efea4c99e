"""Tests the installed package's provider in ONNX Runtime. tools/adoption/run runs this."""

import json
import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import onnx
import onnxruntime as ort
import pytest

import weft

CASES = Path(__file__).parents[2] / "testing/cases"
NAME = "WeftExecutionProvider"
ort.register_execution_provider_library(NAME, weft.provider_library())
DEVICES = [device for device in ort.get_ep_devices() if device.ep_name == NAME]


def parse(text):
    header = '<ir_version: 8, opset_import: ["" : 18, "ai.onnx.ml" : 3]>'
    return onnx.parser.parse_model(header + text).SerializeToString()


def open_session(model, *, whole=True, profile=None, **provider_options):
    options = ort.SessionOptions()
    options.add_provider_for_devices(DEVICES, provider_options)
    options.add_session_config_entry("session.disable_cpu_ep_fallback", str(int(whole)))
    if profile:
        options.enable_profiling, options.profile_file_prefix = True, str(profile / "profile")
    return ort.InferenceSession(model, options, enable_fallback=False)


def executed(session):
    """How many fused nodes have run, and which ops have run on the CPU."""
    events = json.loads(Path(session.end_profiling()).read_text())
    nodes = {e["name"]: e["args"] for e in events if e["name"].endswith("_kernel_time")}
    nodes = [node for node in nodes.values() if not node["op_name"].startswith("Memcpy")]
    on_cpu = {node["op_name"] for node in nodes if node["provider"] != NAME}
    return sum(node["provider"] == NAME for node in nodes), on_cpu


def assert_match(actual, expected):
    """By the tolerance of `weft check`."""
    for ours, theirs in zip(actual, expected, strict=True):
        if theirs.dtype.kind != "f":
            np.testing.assert_array_equal(ours, theirs, strict=True)
            continue
        peak = float(np.abs(theirs[np.isfinite(theirs)]).max(initial=0))
        np.testing.assert_allclose(ours, theirs, rtol=1e-3, atol=1e-4 * peak, strict=True)


def on_cpu(model, feeds):
    return ort.InferenceSession(model, providers=["CPUExecutionProvider"]).run(None, feeds)


def floats(*shape):
    return np.random.default_rng(shape).standard_normal(shape, dtype=np.float32)


def tensors(folder, role):
    paths = [folder / f"{role}_{i}.pb" for i in range(len(list(folder.glob(f"{role}_*.pb"))))]
    return [onnx.numpy_helper.to_array(onnx.load_tensor(path)) for path in paths]


def check_case(folder, tmp_path):
    session = open_session(folder / "model.onnx", profile=tmp_path)
    names = [port.name for port in session.get_inputs()]
    for data in sorted(folder.glob("test_data_set_*")):
        feeds = dict(zip(names, tensors(data, "input"), strict=True))
        assert_match(session.run(None, feeds), tensors(data, "output"))
    assert executed(session) == (1, set())


@pytest.mark.parametrize(
    "folder", sorted([*CASES.glob("models/*"), *CASES.glob("edge/*")]), ids=lambda path: path.name
)
def test_a_case_runs_as_one_subgraph(folder, tmp_path):
    check_case(folder, tmp_path)


SPLITS = {
    "an op of ai.onnx.ml, with a path around it": (
        """g (float[n, 3] x) => (float[n, 3] y) {
            a = Tanh (x)
            b = ai.onnx.ml.Normalizer <norm = "L1"> (a)
            y = Mul (a, b) }""",
        (2, {"Normalizer"}),
    ),
    "strings": (
        """g (float[n, 3] x) => (float[n, 3] y) {
            a = Floor (x)
            text = Cast <to = 8> (a)
            b = Cast <to = 1> (text)
            y = Exp (b) }""",
        (2, {"Cast"}),
    ),
    "a node that the importer refuses": (
        """g (float[n, 3] x) => (float[n, 3] y) {
            a = Tanh (x)
            rows = Constant <value_ints = [-1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 3]> ()
            tall = Reshape (a, rows)
            axes = Constant <value_ints = [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11]> ()
            b = ReduceMax <keepdims = 0> (tall, axes)
            y = Mul (a, b) }""",
        (2, {"Reshape", "ReduceMax"}),
    ),
    "an op within a loop": (
        """g (float[n, 3] x) => (float[n, 3] y) {
            trips = Constant <value_int = 3> ()
            shift = Sigmoid (x)
            y = Loop (trips, , x) <body = step (int64 i, bool go, float[n, 3] a)
                                               => (bool on, float[n, 3] c) {
                on = Identity (go)
                b = ai.onnx.ml.Normalizer <norm = "L2"> (a)
                c = Add (b, shift) }> }""",
        (2, {"Loop", "Normalizer"}),
    ),
}


@pytest.mark.parametrize("name", SPLITS)
def test_leaves_to_the_cpu_what_weft_lacks(name, tmp_path):
    text, parts = SPLITS[name]
    session = open_session(parse(text), whole=False, profile=tmp_path)
    # ONNX Runtime carves its values from one block at a shape that it has seen.
    for step, rows in enumerate([4, 4, 4, 1, 70, 4]):
        feeds = {"x": floats(rows, 3) + np.float32(step / 4)}
        assert_match(session.run(None, feeds), on_cpu(parse(text), feeds))
    assert executed(session) == parts


BRANCHES = parse("""
    g (float[n, 3] x, bool up, int64[1] axes) => (float[a, b] y) {
        k = Constant <value_floats = [1.0, 2.0, 3.0]> ()
        z = If (up) <then_branch = t () => (float[n, 3] p) { p = Add (x, k) },
                     else_branch = e () => (float[n, 3] q) { q = Mul (x, k) }>
        y = ReduceSum (z, axes)
    }""")


def test_takes_control_flow_and_inputs_that_decide_structure(tmp_path):
    session = open_session(BRANCHES, profile=tmp_path)
    for rows, up, axis in [(2, True, 0), (5, False, 1), (0, True, 1), (3, False, 0)]:
        feeds = {"x": floats(rows, 3), "up": np.array(up), "axes": np.array([axis])}
        assert_match(session.run(None, feeds), on_cpu(BRANCHES, feeds))
    assert executed(session) == (1, set())


GROW = parse("""
    g (float[n, 2] past, float[1, 2] row) => (float[m, 2] present) {
        half = Constant <value_float = 0.5> ()
        faded = Mul (past, half)
        present = Concat <axis = 0> (faded, row)
    }""")


def test_can_be_asked_for_by_name():
    session = ort.InferenceSession(GROW, providers=[(NAME, {"bounds": "n=1"})])
    with pytest.raises(Exception, match="Weft: input"):
        session.run(None, {"past": floats(2, 2), "row": floats(1, 2)})


def test_lists_no_device_without_a_driver():
    script = f"""if True:
        import onnxruntime as ort, weft
        ort.register_execution_provider_library("{NAME}", weft.provider_library())
        assert "{NAME}" not in [device.ep_name for device in ort.get_ep_devices()]"""
    environment = os.environ | {"WEFT_OPENCL_LIBRARY": "missing.so"}
    subprocess.run([sys.executable, "-c", script], env=environment, check=True)


def test_takes_compile_options():
    session = open_session(GROW, bounds="n=1:4", target="mali")
    feeds = {"past": floats(4, 2), "row": floats(1, 2)}
    assert_match(session.run(None, feeds), on_cpu(GROW, feeds))
    with pytest.raises(Exception, match="above the bound 4"):
        session.run(None, feeds | {"past": floats(5, 2)})
    for options, message in [
        ({"precison": "fp16"}, '"precison" is not one of'),
        ({"bounds": "k=1"}, r'"k", but the model\'s dims are \[n\]'),
        ({"constants": "row=row.npy"}, "would change the inputs"),
    ]:
        with pytest.raises(Exception, match=message):
            open_session(GROW, **options)


def test_bound_tensors_stay_on_the_device():
    sessions = [open_session(GROW), open_session(GROW)]
    expected, row = floats(1, 2), floats(1, 2) + 1
    past, resident_row = (ort.OrtValue.ortvalue_from_numpy(x, "gpu") for x in (expected, row))
    for step in range(6):
        if step == 4:
            resident_row.update_inplace(row := row * 3)
        binding = sessions[step % 2].io_binding()
        binding.bind_ortvalue_input("past", past)
        binding.bind_ortvalue_input("row", resident_row)
        binding.bind_output("present", "gpu")
        sessions[step % 2].run_with_iobinding(binding)
        (past,) = binding.get_outputs()
        expected = np.concatenate([expected / 2, row])
    assert past.device_name() != "cpu"
    assert_match([past.numpy()], [expected])


def test_threads_share_a_session():
    session = open_session(GROW)

    def check(rows):
        feeds = {"past": floats(rows, 2), "row": floats(1, 2)}
        assert_match(session.run(None, feeds), [np.concatenate([feeds["past"] / 2, feeds["row"]])])

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(check, range(200)))


COUNT = parse("""
    count (int64 trips, float[2] x) => (float[2] y) {
        y = Loop (trips, , x) <body = step (int64 i, bool go, float[2] a) => (bool on, float[2] b) {
            on = Identity (go)
            one = Constant <value_float = 1.0> ()
            b = Add (a, one)
        }>
    }""")


def test_terminate_cancels_a_run_and_no_other():
    session, options, x = open_session(COUNT), ort.RunOptions(), np.zeros(2, np.float32)
    with ThreadPoolExecutor(1) as pool:
        endless = pool.submit(session.run, None, {"trips": np.array(2**62), "x": x}, options)
        assert session.run(None, {"trips": np.array(50), "x": x})[0].tolist() == [50, 50]
        threading.Timer(0.5, setattr, (options, "terminate", True)).start()
        with pytest.raises(Exception, match="Weft: the run was cancelled"):
            endless.result()
    assert session.run(None, {"trips": np.array(3), "x": x})[0].tolist() == [3, 3]
