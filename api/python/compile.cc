// The compiler's entry points for weft/_native.py, which ships with them. They are not public.
#include "weft/api/compile.h"

#include <map>
#include <mutex>

#include "weft/api/c/handles.h"
#include "weft/api/variants.h"
#include "weft/runtime/loaded_program.h"
#include "weft/support/status.h"
#include "weft/symbolic/text.h"

struct weft_variants {
  explicit weft_variants(std::shared_ptr<weft::Variants> opened) : variants(std::move(opened)) {
    const auto port_of = [](const weft::onnx::DeclaredPort& port) {
      return weft::c::WithDimNames(
          {{port.name, port.dtype, port.shape.value_or(weft::ir::Shape())}})[0];
    };
    for (const auto& port : variants->inputs())
      (port.has_default ? defaults : inputs).push_back(port_of(port));
    for (const auto& port : variants->outputs()) outputs.push_back(port_of(port));
  }

  std::shared_ptr<weft::Variants> variants;
  std::vector<weft_port> inputs;
  std::vector<weft_port> defaults;
  std::vector<weft_port> outputs;
  std::mutex mutex;
  std::map<const weft::Model*, weft_model> models;
};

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
    WEFT_ASSIGN_OR_RETURN(options->import.constants[name], weft::OwnedCopy(value->tensor));
    return absl::OkStatus();
  });
}

weft_error* weft_python_rank(weft::OnnxOptions* options, const char* name, int rank) {
  return weft::c::Call({options, name}, [&] {
    options->import.ranks[name] = rank;
    return absl::OkStatus();
  });
}

weft_error* weft_python_split_dim(weft::OnnxOptions* options, const char* name) {
  return weft::c::Call({options, name}, [&] {
    options->import.split_dims.emplace(name);
    return absl::OkStatus();
  });
}

weft_error* weft_python_assume(weft::OnnxOptions* options, const char* text) {
  return weft::c::Call({options, text}, [&]() -> absl::Status {
    WEFT_ASSIGN_OR_RETURN(options->import.assumptions.emplace_back(),
                          weft::Annotate(weft::ParseCondition(text), "assume"));
    return absl::OkStatus();
  });
}

// With null names, the usual pairs.
weft_error* weft_python_state(weft::OnnxOptions* options, const char* input, const char* output) {
  return weft::c::Call({options}, [&] {
    options->compile.auto_state |= input == nullptr;
    if (input != nullptr) options->compile.state[input] = output;
    return absl::OkStatus();
  });
}

weft_error* weft_python_narrow_output(weft::OnnxOptions* options, const char* name, bool argmax) {
  return weft::c::Call({options, name}, [&] {
    (argmax ? options->compile.argmax : options->compile.last_position).emplace_back(name);
    return absl::OkStatus();
  });
}

void weft_python_float_activations(weft::OnnxOptions* options, bool on) {
  options->compile.float_activations = on;
}

bool weft_python_has_state(const weft_model* model) {
  return !ProgramOf(*model->model).states.empty();
}

void weft_python_options_free(weft::OnnxOptions* options) { delete options; }

weft_error* weft_python_compile(const weft::OnnxOptions* options, const char* path,
                                const char* output) {
  return weft::c::Call({options, path, output},
                       [&] { return CompileOnnx(path, output, *options); });
}

// Takes a path or, if that is null, bytes that outlive the result.
weft_error* weft_python_open(const weft::OnnxOptions* options, const weft_device* device,
                             const char* path, const char* bytes, size_t size,
                             weft_variants** variants) {
  return weft::c::Make({options, device}, variants, [&] {
    return weft::Variants::Open(device->device, {path != nullptr ? path : "", {bytes, size}},
                                *options);
  });
}

// `list` is 0 for the inputs, 1 for those that have defaults, and 2 for the outputs.
const weft_port* weft_python_port(const weft_variants* variants, int list, size_t i) {
  const auto& ports = list == 0   ? variants->inputs
                      : list == 1 ? variants->defaults
                                  : variants->outputs;
  return i < ports.size() ? &ports[i] : nullptr;
}

// The model belongs to `variants`.
weft_error* weft_python_model_for(weft_variants* variants, const char* const* names,
                                  const weft_tensor* const* tensors, size_t count,
                                  const weft_model** model) {
  return weft::c::Call({variants, static_cast<const void*>(model)}, [&]() -> absl::Status {
    weft::onnx::Examples examples;
    for (size_t i = 0; i < count; ++i) examples[names[i]] = weft::ExampleOf(tensors[i]->tensor);
    WEFT_ASSIGN_OR_RETURN(const auto found, variants->variants->For(examples));
    const std::scoped_lock lock(variants->mutex);
    *model = &variants->models.try_emplace(found.get(), found).first->second;
    return absl::OkStatus();
  });
}

void weft_python_variants_free(weft_variants* variants) { delete variants; }
}
