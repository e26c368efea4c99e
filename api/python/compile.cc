// The compiler's entry points for weft/_native.py, which ships with them. They are not public.
#include "weft/api/compile.h"

#include "weft/api/c/handles.h"
#include "weft/compiler/pipeline.h"
#include "weft/runtime/loaded_program.h"
#include "weft/support/status.h"

// Each returns an error, as the C API's functions do.
extern "C" {
weft_error* weft_python_options(const char* target, bool fp16, int textures, const char* tuning,
                                weft::OnnxOptions** options) {
  return weft::c::Make({target, tuning}, options, [&]() -> absl::StatusOr<weft::OnnxOptions> {
    return weft::OnnxOptions{
        .compile = {.target = target,
                    .textures = textures < 0 ? std::nullopt : std::optional(textures > 0),
                    .fp16 = fp16,
                    .tuning = tuning}};
  });
}

weft_error* weft_python_keep_fp32(weft::OnnxOptions* options, const char* pattern) {
  return weft::c::Call({options, pattern}, [&] {
    options->compile.keep_fp32.emplace_back(pattern);
    return absl::OkStatus();
  });
}

weft_error* weft_python_bound(weft::OnnxOptions* options, const char* name, int64_t low,
                              int64_t high) {
  return weft::c::Call({options, name}, [&] {
    if (low < 0 || low > high)
      return weft::Invalid("the bound of ", name, " needs 0 <= low <= high");
    options->import.bounds[name] = {low, high};
    return absl::OkStatus();
  });
}

weft_error* weft_python_constant(weft::OnnxOptions* options, const char* name,
                                 const weft_tensor* value) {
  return weft::c::Call({options, name, value}, [&]() -> absl::Status {
    WEFT_ASSIGN_OR_RETURN(const weft::HostTensor given, ToHost(value->tensor));
    WEFT_ASSIGN_OR_RETURN(
        options->import.constants[name],
        weft::HostTensor::FromBytes(given.dtype(), given.dims(),
                                    weft::SharedBytes::FromString(std::string(given.bytes()))));
    return absl::OkStatus();
  });
}

void weft_python_options_free(weft::OnnxOptions* options) { delete options; }

weft_error* weft_python_compile(const weft::OnnxOptions* options, const char* path,
                                const char* output) {
  return weft::c::Call({options, path, output},
                       [&] { return CompileOnnx(path, output, *options); });
}

weft_error* weft_python_load_file(const weft::OnnxOptions* options, const weft_device* device,
                                  const char* path, weft_model** model) {
  return weft::c::Make({options, device, path}, model,
                       [&] { return LoadOnnx(device->device, path, *options); });
}

weft_error* weft_python_load_memory(const weft::OnnxOptions* options, const weft_device* device,
                                    const char* bytes, size_t size, weft_model** model) {
  return weft::c::Make(
      {options, device, bytes}, model, [&]() -> absl::StatusOr<std::shared_ptr<const weft::Model>> {
        WEFT_ASSIGN_OR_RETURN(weft::ir::Graph graph, ImportOnnx({bytes, size}, options->import));
        WEFT_ASSIGN_OR_RETURN(
            weft::Program program,
            Compile(std::move(graph), ChooseTarget(options->compile, &device->device->info())));
        return weft::LoadedProgram::Load(device->device, std::move(program));
      });
}
}
