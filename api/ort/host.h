// ONNX Runtime's C interface, in Weft's terms. The provider links nothing of it.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "onnxruntime_c_api.h"
#include "weft/support/status.h"
#include "weft/tensor/host_tensor.h"

namespace weft::ort {

inline constexpr char kProviderName[] = "WeftExecutionProvider";

// False if ONNX Runtime is older than the headers. The rest of this file needs it to have
// succeeded.
bool Connect(const OrtApiBase& base);
const OrtApi& Api();
const OrtEpApi& EpApi();

// Takes ownership of `status`.
absl::Status Check(OrtStatus* status);
// For a function that ONNX Runtime calls. It lets no exception out.
OrtStatus* Answer(absl::FunctionRef<absl::Status()> body) noexcept;

void Log(const OrtLogger* logger, OrtLoggingLevel level, const std::string& message);

template <typename T>
using Owned = std::unique_ptr<T, void (*)(T*)>;

// The result of a call that has one.
template <typename Object, typename T>
absl::StatusOr<T> Get(OrtStatus* (*get)(const Object*, T*), const Object* object) {
  T result = {};
  WEFT_RETURN_IF_ERROR(Check(get(object, &result)));
  return result;
}

// A list that one call counts and another fills.
template <typename Object, typename T>
absl::StatusOr<std::vector<T>> List(OrtStatus* (*count)(const Object*, size_t*),
                                    OrtStatus* (*fill)(const Object*, T*, size_t),
                                    const Object* object) {
  WEFT_ASSIGN_OR_RETURN(const size_t size, Get(count, object));
  std::vector<T> items(size);
  if (size > 0) WEFT_RETURN_IF_ERROR(Check(fill(object, items.data(), size)));
  return items;
}

// Nothing for a type whose elements Weft would lay out in another way, or lacks.
std::optional<DType> DTypeFor(int onnx_type);

// Of an OrtValue, whose memory it borrows.
struct TensorView {
  absl::StatusOr<HostTensor> AsHostTensor() const;

  int onnx_type = 0;
  Dims dims;
  absl::string_view bytes;
};

absl::StatusOr<TensorView> ViewOf(const OrtValue* value);

}  // namespace weft::ort
