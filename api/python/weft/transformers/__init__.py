"""The part of ONNX Runtime's package of this name that optimum imports to run a model."""
