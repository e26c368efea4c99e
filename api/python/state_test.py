"""Tests state, and sessions that build a model for each structure."""

import numpy as np
import onnx
import pytest

import weft


def parse(text):
    header = '<ir_version: 8, opset_import: ["" : 18]>'
    return onnx.parser.parse_model(header + text).SerializeToString()


HISTORY = parse("""
    history (float[1, n, 2] x, float[1, p, 2] past) => (float[1, t, 2] y, float[1, t, 2] present) {
        present = Concat <axis = 1> (past, x)
        axis = Constant <value_int = 1> ()
        y = CumSum (present, axis)
    }""")


def step(session, *rows):
    return session.run(None, {"x": np.array([rows], np.float32)})[0].tolist()


def test_state_grows_truncates_and_resets():
    session = weft.InferenceSession(HISTORY, state={"past": "present"}, last_position=["y"])
    assert [port.name for port in session.get_inputs() + session.get_outputs()] == ["x", "y"]
    assert step(session, [1, 2], [10, 20]) == [[[11, 22]]]
    assert step(session, [100, 200]) == [[[111, 222]]]
    assert step(session.new_session(), [5, 6]) == [[[5, 6]]]
    session.truncate_state(1)
    assert step(session, [3, 3]) == [[[4, 5]]]
    with pytest.raises(weft.WeftError, match="has length 2"):
        session.truncate_state(3)
    session.reset_state()
    assert step(session, [3, 3]) == [[[3, 3]]]


def test_the_token_is_picked_on_the_device():
    session = weft.InferenceSession(HISTORY, state={"past": "present"}, argmax=["y"])
    assert step(session, [1, 2], [5, 0]) == [[1, 0]]


def test_dims_of_one_name_may_differ():
    model = parse("join (float[n] a, float[n] b) => (float[m] y) { y = Concat <axis = 0> (a, b) }")
    session = weft.InferenceSession(model)
    for b in [3, 4], [5]:
        feed = {"a": np.array([1, 2], np.float32), "b": np.array(b, np.float32)}
        assert session.run(None, feed)[0].tolist() == [1, 2, *b]
