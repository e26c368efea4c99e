#include "weft/weft_onnx.h"

#include "weft/api/c/handles.h"
#include "weft/api/compile.h"
#include "weft/api/text_options.h"
#include "weft/support/file.h"
#include "weft/support/scanner.h"
#include "weft/support/status.h"

namespace {

absl::StatusOr<weft::OnnxOptions> Parse(const char* const* texts) {
  weft::OnnxOptions options;
  for (; texts != nullptr && *texts != nullptr; ++texts) {
    const std::string text = *texts;
    const size_t at = text.find('=');
    if (at == std::string::npos)
      return weft::Invalid("option ", weft::Quote(text), " is not NAME=VALUE");
    WEFT_RETURN_IF_ERROR(SetOption(options, text.substr(0, at), text.substr(at + 1)));
  }
  return options;
}

}  // namespace

weft_error* weft_compile_onnx(const char* path, const char* const* options, const char* output) {
  return weft::c::Call({path, output}, [&]() -> absl::Status {
    const weft::InputGuard guard;  // For the files that the options name.
    WEFT_ASSIGN_OR_RETURN(const weft::OnnxOptions parsed, Parse(options));
    return CompileOnnx(path, output, parsed);
  });
}

weft_error* weft_model_load_onnx(const weft_device* device, const char* path,
                                 const char* const* options, weft_model** model) {
  return weft::c::Make({device, path}, model, [&] {
    const absl::StatusOr<weft::OnnxOptions> parsed = Parse(options);
    return parsed.ok() ? LoadOnnx(device->device, path, *parsed) : parsed.status();
  });
}
