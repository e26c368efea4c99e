#include "weft/api/ort/host.h"

#include <exception>
#include <utility>

namespace weft::ort {
namespace {

const OrtApi* api = nullptr;

OrtErrorCode CodeFor(absl::StatusCode code) {
  switch (code) {
    case absl::StatusCode::kInvalidArgument:
      return ORT_INVALID_ARGUMENT;
    case absl::StatusCode::kUnimplemented:
      return ORT_NOT_IMPLEMENTED;
    default:
      // Not ORT_EP_FAIL, at which Python's session would run again on the CPU, even after a cancel.
      return ORT_FAIL;
  }
}

}  // namespace

bool Connect(const OrtApiBase& base) {
  api = base.GetApi(ORT_API_VERSION);
  return api != nullptr;
}

const OrtApi& Api() { return *api; }
const OrtEpApi& EpApi() { return *api->GetEpApi(); }

absl::Status Check(OrtStatus* status) {
  if (status == nullptr) return absl::OkStatus();
  const Owned<OrtStatus> owned(status, api->ReleaseStatus);
  return absl::InternalError(api->GetErrorMessage(status));
}

OrtStatus* Answer(absl::FunctionRef<absl::Status()> body) noexcept {
  try {
    const absl::Status status = body();
    if (status.ok()) return nullptr;
    return api->CreateStatus(CodeFor(status.code()),
                             absl::StrCat("Weft: ", status.message()).c_str());
  } catch (const std::exception&) {  // Containers throw, for sizes that cannot be had.
    return api->CreateStatus(ORT_FAIL, "Weft: out of memory");
  }
}

void Log(const OrtLogger* logger, OrtLoggingLevel level, const std::string& message) {
  Check(api->Logger_LogMessage(logger, level, message.c_str(), __FILE__, __LINE__, "Weft"))
      .IgnoreError();
}

std::optional<DType> DTypeFor(int onnx_type) {
  constexpr std::pair<int, DType> kTypes[] = {
      {ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT, DType::kF32},
      {ONNX_TENSOR_ELEMENT_DATA_TYPE_INT64, DType::kI64},
      {ONNX_TENSOR_ELEMENT_DATA_TYPE_BOOL, DType::kBool},
      {ONNX_TENSOR_ELEMENT_DATA_TYPE_INT8, DType::kI8},
      {ONNX_TENSOR_ELEMENT_DATA_TYPE_UINT8, DType::kU8},
      {ONNX_TENSOR_ELEMENT_DATA_TYPE_INT16, DType::kI16},
      {ONNX_TENSOR_ELEMENT_DATA_TYPE_UINT16, DType::kU16},
      {ONNX_TENSOR_ELEMENT_DATA_TYPE_INT32, DType::kI32},
      {ONNX_TENSOR_ELEMENT_DATA_TYPE_UINT32, DType::kU32},
      {ONNX_TENSOR_ELEMENT_DATA_TYPE_UINT64, DType::kU64},
      {ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT16, DType::kF16},
      {ONNX_TENSOR_ELEMENT_DATA_TYPE_DOUBLE, DType::kF64},
  };
  for (const auto& [number, dtype] : kTypes) {
    if (number == onnx_type) return dtype;
  }
  return std::nullopt;
}

absl::StatusOr<HostTensor> TensorView::AsHostTensor() const {
  const std::optional<DType> dtype = DTypeFor(onnx_type);
  if (!dtype) return Unsupported("a tensor has ONNX's element type ", onnx_type);
  return HostTensor::FromBytes(*dtype, dims, {bytes, nullptr});
}

absl::StatusOr<TensorView> ViewOf(const OrtValue* value) {
  WEFT_ASSIGN_OR_RETURN(OrtTensorTypeAndShapeInfo * info, Get(api->GetTensorTypeAndShape, value));
  const Owned<OrtTensorTypeAndShapeInfo> owned(info, api->ReleaseTensorTypeAndShapeInfo);
  TensorView view = {.bytes = ""};
  WEFT_ASSIGN_OR_RETURN(view.onnx_type, Get(api->GetTensorElementType, info));
  if (view.onnx_type == ONNX_TENSOR_ELEMENT_DATA_TYPE_STRING)
    return Unsupported("strings are not supported");
  WEFT_ASSIGN_OR_RETURN(view.dims, List(api->GetDimensionsCount, api->GetDimensions, info));
  WEFT_ASSIGN_OR_RETURN(const size_t size, Get(api->GetTensorSizeInBytes, value));
  WEFT_ASSIGN_OR_RETURN(const void* data, Get(api->GetTensorData, value));
  if (size > 0) view.bytes = {static_cast<const char*>(data), size};
  return view;
}

}  // namespace weft::ort
