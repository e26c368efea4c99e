#include "weft/importer/tensors.h"

#include <algorithm>
#include <array>
#include <climits>
#include <filesystem>
#include <optional>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "weft/importer/importer.h"
#include "weft/importer/narrow_types.h"
#include "weft/support/file.h"
#include "weft/support/path.h"
#include "weft/support/scanner.h"
#include "weft/support/status.h"
#include "weft/support/system.h"
#include "weft/tensor/npy.h"

namespace weft::onnx {
namespace {

// By ONNX's number.
constexpr std::array kTypeNames = {
    "undefined", "float32", "uint8",   "int8",    "uint16", "int16",  "int32",     "int64",
    "string",    "bool",    "float16", "float64", "uint32", "uint64", "complex64", "complex128"};

// The low `width` bytes of each value: small types are widened in these fields.
template <typename Field>
SharedBytes Narrow(const Field& values, size_t width) {
  std::string bytes;
  bytes.reserve(values.size() * width);
  for (const auto& value : values) bytes.append(reinterpret_cast<const char*>(&value), width);
  return SharedBytes::FromString(std::move(bytes));
}

// A small file could otherwise stand for any amount of memory.
constexpr int64_t kMaxSparseBytes = int64_t{1} << 30;

uint32_t CodeAt(absl::string_view bytes, int64_t bits, int64_t i) {
  const auto byte = [&](int64_t at) { return uint32_t{static_cast<uint8_t>(bytes[at])}; };
  if (bits == 16) return byte(2 * i) | byte(2 * i + 1) << 8;
  return (byte(i * bits / 8) >> (i * bits % 8)) & ((1U << bits) - 1);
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
  if (const NarrowType* narrow = FindNarrowType(onnx_type)) return narrow->wide;
  if (onnx_type < 0 || onnx_type >= std::ssize(kTypeNames)) {
    return Unsupported("element type ", onnx_type, " is not supported");
  }
  if (const std::optional<DType> dtype = ParseDType(kTypeNames[onnx_type])) return *dtype;
  return Unsupported("element type ", kTypeNames[onnx_type], " is not supported");
}

absl::StatusOr<HostTensor> UnpackRows(const HostTensor& bytes, int64_t bits, int64_t length) {
  Dims dims = bytes.dims();
  if (dims.empty() || SizeOf(bytes.dtype()) != 1 || dims.back() * 8 < length * bits)
    return Invalid(Describe(bytes), " does not have rows of ", length, " fields");
  const int64_t stride = std::exchange(dims.back(), length) * 8 / bits;
  WEFT_ASSIGN_OR_RETURN(HostTensor fields, HostTensor::Zeros(DType::kU8, dims));
  for (int64_t i = 0; i < fields.size(); ++i)
    fields.SetInt(i, CodeAt(bytes.bytes(), bits, i / length * stride + i % length));
  return fields;
}

absl::StatusOr<HostTensor> TensorReader::Read(Tensor& tensor) {
  WEFT_ASSIGN_OR_RETURN(HostTensor stored, ReadStored(tensor));
  const NarrowType* narrow = FindNarrowType(tensor.data_type());
  if (narrow == nullptr) return stored;
  WEFT_ASSIGN_OR_RETURN(HostTensor wide, HostTensor::Zeros(narrow->wide, {tensor.dims().begin(),
                                                                          tensor.dims().end()}));
  for (int64_t i = 0; i < wide.size(); ++i)
    wide.SetDouble(i, Decode(*narrow, CodeAt(stored.bytes(), narrow->bits, i)));
  return wide;
}

absl::StatusOr<HostTensor> TensorReader::Read(SparseTensor& tensor) {
  WEFT_ASSIGN_OR_RETURN(const HostTensor values, Read(*tensor.mutable_values()));
  WEFT_ASSIGN_OR_RETURN(const HostTensor indices, Read(*tensor.mutable_indices()));
  const Dims dims(tensor.dims().begin(), tensor.dims().end());
  WEFT_ASSIGN_OR_RETURN(const int64_t size, ByteSize(values.dtype(), dims));
  if (size > kMaxSparseBytes) return Unsupported("a sparse tensor stands for more than 1 GiB");
  WEFT_ASSIGN_OR_RETURN(HostTensor dense, HostTensor::Zeros(values.dtype(), dims));
  // Each value has its coordinates, or its position.
  const Dims extents = indices.rank() == 2 ? dims : Dims{dense.size()};
  if (!IsInteger(indices.dtype()) || indices.size() != values.size() * std::ssize(extents))
    return Invalid("a sparse tensor does not have one index for each value");
  for (int64_t i = 0, next = 0; i < values.size(); ++i) {
    int64_t position = 0;
    for (const int64_t extent : extents) {
      const int64_t at = indices.GetInt(next++);
      if (at < 0 || at >= extent) return Invalid("an index of a sparse tensor is out of range");
      position = position * extent + at;
    }
    dense.SetFrom(position, values, i);
  }
  return dense;
}

absl::StatusOr<HostTensor> TensorReader::ReadPacked(Tensor& tensor) {
  WEFT_ASSIGN_OR_RETURN(const HostTensor stored, ReadStored(tensor));
  const NarrowType& narrow = *FindNarrowType(tensor.data_type());
  const DType dtype = narrow.wide == DType::kI8 ? DType::kI8 : DType::kU8;
  Dims dims(tensor.dims().begin(), tensor.dims().end());
  const int64_t length = dims.back();
  dims.back() = (length * narrow.bits + 7) / 8;
  if (length * narrow.bits % 8 == 0)
    return HostTensor::FromBytes(dtype, dims, stored.shared_bytes());
  WEFT_ASSIGN_OR_RETURN(HostTensor rows, HostTensor::Zeros(dtype, dims));
  for (int64_t i = 0; i < rows.size() / dims.back() * length; ++i) {
    const int64_t bit = i / length * dims.back() * 8 + i % length * narrow.bits;
    rows.mutable_data()[bit / 8] |=
        static_cast<char>(CodeAt(stored.bytes(), narrow.bits, i) << (bit % 8));
  }
  return rows;
}

absl::StatusOr<HostTensor> TensorReader::ReadStored(Tensor& tensor) {
  if (const auto found = read_.find(&tensor); found != read_.end()) return found->second;
  WEFT_ASSIGN_OR_RETURN(DType dtype, ToDType(tensor.data_type()));
  Dims dims(tensor.dims().begin(), tensor.dims().end());
  if (const NarrowType* narrow = FindNarrowType(tensor.data_type())) {
    WEFT_ASSIGN_OR_RETURN(const int64_t count, ByteSize(DType::kU8, dims));
    const int64_t fields = std::max(8 / narrow->bits, 1);
    dtype = narrow->bits == 16 ? DType::kU16 : DType::kU8;
    dims = {count / fields + (count % fields != 0 ? 1 : 0)};
  }
  WEFT_ASSIGN_OR_RETURN(const int64_t size, ByteSize(dtype, dims));
  WEFT_ASSIGN_OR_RETURN(SharedBytes bytes, tensor.data_location() == 1
                                               ? ExternalBytes(tensor, size)
                                               : InlineBytes(tensor, dtype));
  WEFT_ASSIGN_OR_RETURN(HostTensor value,
                        HostTensor::FromBytes(dtype, std::move(dims), std::move(bytes)));
  return read_[&tensor] = std::move(value);
}

std::vector<std::string> TensorReader::paths() const {
  std::vector<std::string> paths;
  for (const auto& [path, usage] : usage_) paths.push_back(path);
  return paths;
}

bool TensorReader::StaysWithin(const std::string& path) const {
  namespace fs = std::filesystem;
  const auto resolve = [](const std::string& name) {
    return ToPath(sys::RealPath(name).value_or(""));
  };
  if (!sys::InfoOf(path).ok()) return true;  // Opening it says what is wrong.
  const fs::path real = resolve(path);
  const auto is_under = [&](const fs::path& root) {
    return !root.empty() && std::ranges::mismatch(root, real).in1 == root.end();
  };
  return IsRegularFile(path) &&
         (is_under(resolve(folder_)) || is_under(resolve(model_path_).parent_path()));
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
  const std::filesystem::path relative =
      ToPath(sys::IsPath(location) ? location : "").lexically_normal();
  if (relative.empty() || relative.has_root_path() || *relative.begin() == "..") {
    return Invalid("external data at ", Quote(location), " is not within the model's folder");
  }
  const std::string path = (ToPath(folder_) / relative).string();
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
