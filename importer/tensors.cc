#include "weft/importer/tensors.h"

#include <algorithm>
#include <array>
#include <climits>
#include <filesystem>
#include <optional>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "weft/importer/importer.h"
#include "weft/support/file.h"
#include "weft/support/scanner.h"
#include "weft/support/status.h"
#include "weft/tensor/npy.h"

namespace weft::onnx {
namespace {

// By ONNX's number.
constexpr std::array kTypeNames = {
    "undefined",      "float32",    "uint8",          "int8",       "uint16",   "int16",
    "int32",          "int64",      "string",         "bool",       "float16",  "float64",
    "uint32",         "uint64",     "complex64",      "complex128", "bfloat16", "float8e4m3fn",
    "float8e4m3fnuz", "float8e5m2", "float8e5m2fnuz", "uint4",      "int4",     "float4e2m1"};

// The low `width` bytes of each value: small types are widened in these fields.
template <typename Field>
SharedBytes Narrow(const Field& values, size_t width) {
  std::string bytes;
  bytes.reserve(values.size() * width);
  for (const auto& value : values) bytes.append(reinterpret_cast<const char*>(&value), width);
  return SharedBytes::FromString(std::move(bytes));
}

SharedBytes InlineBytes(Tensor& tensor, DType dtype) {
  if (tensor.has_raw_data()) return SharedBytes::FromString(std::move(*tensor.mutable_raw_data()));
  switch (dtype) {
    case DType::kF32:
      return Narrow(tensor.float_data(), SizeOf(dtype));
    case DType::kF64:
      return Narrow(tensor.double_data(), SizeOf(dtype));
    case DType::kI64:
      return Narrow(tensor.int64_data(), SizeOf(dtype));
    case DType::kU32:
    case DType::kU64:
      return Narrow(tensor.uint64_data(), SizeOf(dtype));
    default:
      return Narrow(tensor.int32_data(), SizeOf(dtype));
  }
}

}  // namespace

absl::StatusOr<DType> ToDType(int64_t onnx_type) {
  if (onnx_type < 0 || onnx_type >= std::ssize(kTypeNames)) {
    return Unsupported("element type ", onnx_type, " is not supported");
  }
  if (const std::optional<DType> dtype = ParseDType(kTypeNames[onnx_type])) return *dtype;
  return Unsupported("element type ", kTypeNames[onnx_type], " is not supported");
}

absl::StatusOr<HostTensor> TensorReader::Read(Tensor& tensor) {
  if (const auto found = read_.find(&tensor); found != read_.end()) return found->second;
  WEFT_ASSIGN_OR_RETURN(const DType dtype, ToDType(tensor.data_type()));
  Dims dims(tensor.dims().begin(), tensor.dims().end());
  WEFT_ASSIGN_OR_RETURN(const int64_t size, ByteSize(dtype, dims));
  WEFT_ASSIGN_OR_RETURN(SharedBytes bytes, tensor.data_location() == 1
                                               ? ExternalBytes(tensor, size)
                                               : InlineBytes(tensor, dtype));
  WEFT_ASSIGN_OR_RETURN(HostTensor value,
                        HostTensor::FromBytes(dtype, std::move(dims), std::move(bytes)));
  return read_[&tensor] = std::move(value);
}

bool TensorReader::StaysWithin(const std::string& path) const {
  namespace fs = std::filesystem;
  std::error_code error;
  const fs::path real = fs::canonical(path, error);
  if (error) return true;  // Opening it says what is wrong.
  const auto is_under = [&](const fs::path& root) {
    return !root.empty() && std::ranges::mismatch(root, real).in1 == root.end();
  };
  return fs::is_regular_file(real, error) &&
         (is_under(fs::canonical(folder_, error)) ||
          is_under(fs::canonical(model_path_, error).parent_path()));
}

absl::StatusOr<SharedBytes> TensorReader::ExternalBytes(const Tensor& tensor, int64_t size) {
  std::string location;
  uint64_t offset = 0;
  uint64_t length = size;
  for (const Tensor::Entry& entry : tensor.external_data()) {
    if (entry.key() == "location") location = entry.value();
    if ((entry.key() == "offset" && !absl::SimpleAtoi(entry.value(), &offset)) ||
        (entry.key() == "length" && !absl::SimpleAtoi(entry.value(), &length))) {
      return Invalid("external data has the ", entry.key(), " ", Quote(entry.value()));
    }
  }
  if (folder_.empty()) return Invalid("has external data, which needs the model's folder");
  const std::filesystem::path relative = std::filesystem::path(location).lexically_normal();
  if (relative.empty() || relative.is_absolute() || *relative.begin() == ".." ||
      absl::StrContains(location, '\0')) {
    return Invalid("external data at ", Quote(location), " is not within the model's folder");
  }
  const std::string path = folder_ / relative;
  if (path != open_path_) {
    if (!StaysWithin(path))
      return Invalid("external data at ", Quote(location),
                     " is not a file within the model's folder");
    WEFT_ASSIGN_OR_RETURN(InputFile opened, InputFile::Open(path));
    open_file_.emplace(std::move(opened));
    open_path_ = path;
  }
  const InputFile& file = *open_file_;
  if (offset > file.size() || length > file.size() - offset) {
    return Invalid(path, " is truncated: it has ", file.size(), " bytes, but the tensor takes ",
                   length, " from byte ", offset);
  }
  auto& [bytes, whole] = usage_[path];
  bytes += length;
  if (bytes <= file.size()) return file.Read(offset, length);
  if (whole.view.size() != file.size()) {
    WEFT_ASSIGN_OR_RETURN(whole, file.Read());
  }
  return SharedBytes{whole.view.substr(offset, length), whole.owner};
}

}  // namespace weft::onnx

namespace weft {

absl::StatusOr<HostTensor> ReadTensorFile(const std::string& path) {
  WEFT_ASSIGN_OR_RETURN(const SharedBytes file, ReadFile(path));
  if (LooksLikeNpy(file.view)) return Annotate(ParseNpy(file), path);
  onnx::Tensor tensor;
  if (file.view.size() > INT_MAX ||
      !tensor.ParseFromArray(file.view.data(), static_cast<int>(file.view.size())) ||
      !tensor.has_data_type()) {
    return Invalid(path, ": not a .npy file or an ONNX tensor, or truncated");
  }
  return Annotate(onnx::TensorReader().Read(tensor), path);
}

}  // namespace weft
