"""Where ./setup puts things, as in tools/paths.sh, for repository rules."""

def build_cache(ctx):
    return (ctx.getenv("XDG_CACHE_HOME") or ctx.getenv("HOME", "") + "/.cache") + "/weft-build"

def cross_config(ctx):
    """Returns the name of the --config that takes another compiler than the system's, or ""."""
    return ctx.getenv("WEFT_CROSS", "")

def pic_folder(ctx):
    """Returns the folder of abseil's and Protobuf's position-independent archives."""
    config = cross_config(ctx)
    return build_cache(ctx) + ("/pic-" + config if config else "/pic")
