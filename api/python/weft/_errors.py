"""What a failure raises. The kinds have the names that programs for ONNX Runtime catch."""


class WeftError(RuntimeError):
    """A model, an input or the device is at fault. The message names the cause."""


class Fail(WeftError):
    """The device failed, or the run was cancelled."""


class InvalidArgument(WeftError):
    """A model or an input is wrong."""


class NoSuchFile(WeftError):
    """There is no model at the path."""


class Unsupported(WeftError):
    """It is valid, but Weft or the device cannot do it."""


# By weft_error_kind.
BY_KIND: dict[int, type[WeftError]] = {1: InvalidArgument, 2: Unsupported}
