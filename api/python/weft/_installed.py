"""The programs that are installed with the package."""

from pathlib import Path

from weft._errors import WeftError


def provider_library() -> str:
    """The path of the plugin, for `onnxruntime.register_execution_provider_library`."""
    path = Path(__file__).parent / "lib" / "libweft_provider.so"
    if not path.exists():
        raise WeftError(
            "this package was built without ONNX Runtime's headers, so it has no provider; "
            "see docs/building.md"
        )
    return str(path)
