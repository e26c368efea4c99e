// How weft/_loading.py has a model's kernels built. These are not public.
#include "weft/api/c/handles.h"
#include "weft/api/compile.h"

extern "C" {
// `on_progress` outlives whatever is loaded with `options`.
weft_error* weft_python_loading(weft::OnnxOptions* options, const char* prebuilt,
                                int (*on_progress)(double)) {
  return weft::c::Call({options, prebuilt}, [&] {
    options->load = {.prebuilt = prebuilt,
                     .on_progress = [on_progress](double done) { return on_progress(done) != 0; }};
    return absl::OkStatus();
  });
}

// Takes the path of a .weft file or, if that is null, its bytes.
weft_error* weft_python_load_compiled(const weft::OnnxOptions* options, const weft_device* device,
                                      const char* path, const char* bytes, size_t size,
                                      weft_model** model) {
  return weft::c::Make({options, device}, model, [&] {
    return path != nullptr ? weft::Model::LoadFile(device->device, path, options->load)
                           : weft::Model::LoadBytes(device->device, {bytes, size}, options->load);
  });
}
}
