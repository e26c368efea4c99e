#include "weft/api/c/handles.h"
#include "weft/support/status.h"
#include "weft/weft.h"

namespace {

using Loaded = absl::StatusOr<std::shared_ptr<const weft::Model>>;

absl::StatusOr<weft::LoadOptions> Convert(const weft_load_options* given) {
  weft::LoadOptions options;
  if (given == nullptr) return options;
  if (given->size < sizeof(weft_load_options))
    return weft::Invalid("the options' size is ", given->size, ", not sizeof(weft_load_options)");
  if (given->prebuilt_bytes == nullptr && given->prebuilt_size > 0)
    return weft::Invalid("prebuilt_bytes is NULL, but prebuilt_size is not 0");
  if (given->prebuilt_path != nullptr) options.prebuilt = given->prebuilt_path;
  options.prebuilt_bytes = {static_cast<const char*>(given->prebuilt_bytes), given->prebuilt_size};
  if (given->on_progress != nullptr) {
    options.on_progress = [given](double done) {
      return given->on_progress(given->context, done) != 0;
    };
  }
  if (given->on_notice != nullptr) {
    options.on_notice = [given](const std::string& notice) {
      given->on_notice(given->context, notice.c_str());
    };
  }
  return options;
}

}  // namespace

weft_error* weft_model_load_file_with(const weft_device* device, const char* path,
                                      const weft_load_options* options, weft_model** model) {
  return weft::c::Make({device, path}, model, [&]() -> Loaded {
    WEFT_ASSIGN_OR_RETURN(const weft::LoadOptions converted, Convert(options));
    return weft::Model::LoadFile(device->device, path, converted);
  });
}

weft_error* weft_model_load_memory_with(const weft_device* device, const void* bytes, size_t size,
                                        const weft_load_options* options, weft_model** model) {
  return weft::c::Make({device, bytes}, model, [&]() -> Loaded {
    WEFT_ASSIGN_OR_RETURN(const weft::LoadOptions converted, Convert(options));
    return weft::Model::LoadBytes(device->device, {static_cast<const char*>(bytes), size},
                                  converted);
  });
}

weft_error* weft_model_load_descriptor(const weft_device* device, int descriptor, uint64_t offset,
                                       uint64_t length, const weft_load_options* options,
                                       weft_model** model) {
  return weft::c::Make({device}, model, [&]() -> Loaded {
    WEFT_ASSIGN_OR_RETURN(const weft::LoadOptions converted, Convert(options));
    return weft::Model::LoadDescriptor(device->device, descriptor, offset, length, converted);
  });
}
