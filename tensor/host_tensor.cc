#include "weft/tensor/host_tensor.h"

#include <bit>
#include <cmath>
#include <cstdlib>
#include <cstring>
#include <limits>
#include <type_traits>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "weft/support/status.h"

namespace weft {
namespace {

static_assert(std::endian::native == std::endian::little, "Weft's files are little-endian");

// Calls `visit` with a value of the C++ type that stores `dtype`.
template <typename Visitor>
auto Dispatch(DType dtype, Visitor visit) {
  switch (dtype) {
    case DType::kI8:
      return visit(int8_t{});
    case DType::kBool:
    case DType::kU8:
      return visit(uint8_t{});
    case DType::kI16:
      return visit(int16_t{});
    case DType::kF16:
    case DType::kU16:
      return visit(uint16_t{});
    case DType::kI32:
      return visit(int32_t{});
    case DType::kU32:
      return visit(uint32_t{});
    case DType::kI64:
      return visit(int64_t{});
    case DType::kU64:
      return visit(uint64_t{});
    case DType::kF32:
      return visit(float{});
    case DType::kF64:
      break;
  }
  return visit(double{});
}

template <typename To, typename From>
To CastTo(From value) {
  if constexpr (std::is_integral_v<To> && std::is_floating_point_v<From>) {
    using Limits = std::numeric_limits<To>;
    if (std::isnan(value)) return 0;
    if (value <= static_cast<From>(Limits::min())) return Limits::min();
    if (value >= static_cast<From>(Limits::max())) return Limits::max();
  }
  return static_cast<To>(value);
}

template <typename T>
T Get(DType dtype, const char* data, int64_t i) {
  return Dispatch(dtype, [&](auto element) {
    std::memcpy(&element, data + i * sizeof(element), sizeof(element));
    if (dtype == DType::kF16) return CastTo<T>(FromHalf(static_cast<uint16_t>(element)));
    return dtype == DType::kBool ? static_cast<T>(element != 0) : CastTo<T>(element);
  });
}

template <typename T>
void Set(DType dtype, char* data, int64_t i, T value) {
  Dispatch(dtype, [&]<typename Element>(Element element) {
    if (dtype == DType::kF16) {
      element = static_cast<Element>(ToHalf(static_cast<double>(value)));
    } else {
      element = dtype == DType::kBool ? static_cast<Element>(value != 0) : CastTo<Element>(value);
    }
    std::memcpy(data + i * sizeof(element), &element, sizeof(element));
  });
}

template <typename T>
HostTensor OfValues(DType dtype, absl::Span<const T> values) {
  std::string bytes(values.size() * SizeOf(dtype), '\0');
  const auto count = static_cast<int64_t>(values.size());
  for (int64_t i = 0; i < count; ++i) Set(dtype, bytes.data(), i, values[i]);
  return *HostTensor::FromBytes(dtype, {count}, SharedBytes::FromString(std::move(bytes)));
}

}  // namespace

absl::StatusOr<int64_t> ByteSize(DType dtype, absl::Span<const int64_t> dims) {
  // Zeros are left out of the product, so that an empty tensor's strides do not overflow either.
  int64_t size = SizeOf(dtype);
  bool empty = false;
  for (const int64_t dim : dims) {
    if (dim < 0) return Invalid("the shape ", DimsText(dims), " has a negative dim");
    empty |= dim == 0;
    if (dim > 0 && __builtin_mul_overflow(size, dim, &size)) {
      return Invalid("the size of ", DimsText(dims), " overflows 64 bits");
    }
  }
  return empty ? 0 : size;
}

absl::StatusOr<HostTensor> HostTensor::Zeros(DType dtype, Dims dims) {
  WEFT_ASSIGN_OR_RETURN(const size_t size, ByteSize(dtype, dims));
  const std::shared_ptr<void> data(std::calloc(size + 1, 1), std::free);
  if (data == nullptr) {
    return absl::ResourceExhaustedError(
        absl::StrCat("out of host memory for ", Name(dtype), DimsText(dims)));
  }
  return FromBytes(dtype, std::move(dims), {{static_cast<char*>(data.get()), size}, data});
}

absl::StatusOr<HostTensor> HostTensor::FromBytes(DType dtype, Dims dims, SharedBytes bytes) {
  WEFT_ASSIGN_OR_RETURN(const size_t size, ByteSize(dtype, dims));
  if (size != bytes.view.size()) {
    return Invalid(Name(dtype), DimsText(dims), " takes ", size, " bytes, but there are ",
                   bytes.view.size());
  }
  HostTensor tensor;
  tensor.dtype_ = dtype;
  tensor.dims_ = std::move(dims);
  tensor.bytes_ = std::move(bytes);
  return tensor;
}

HostTensor HostTensor::OfDoubles(DType dtype, absl::Span<const double> values) {
  return OfValues(dtype, values);
}
HostTensor HostTensor::OfInts(DType dtype, absl::Span<const int64_t> values) {
  return OfValues(dtype, values);
}

HostTensor HostTensor::Reshaped(Dims dims) const {
  HostTensor tensor = *this;
  tensor.dims_ = std::move(dims);
  return tensor;
}

double HostTensor::GetDouble(int64_t i) const { return Get<double>(dtype_, bytes().data(), i); }
int64_t HostTensor::GetInt(int64_t i) const { return Get<int64_t>(dtype_, bytes().data(), i); }
void HostTensor::SetDouble(int64_t i, double value) { Set(dtype_, mutable_data(), i, value); }
void HostTensor::SetInt(int64_t i, int64_t value) { Set(dtype_, mutable_data(), i, value); }

void HostTensor::SetFrom(int64_t i, const HostTensor& source, int64_t source_index) {
  if (IsFloat(source.dtype_) || (source.dtype_ == DType::kU64 && IsFloat(dtype_))) {
    SetDouble(i, source.GetDouble(source_index));
  } else {
    SetInt(i, source.GetInt(source_index));
  }
}

std::vector<double> HostTensor::ToDoubles() const {
  std::vector<double> values(size());
  for (int64_t i = 0; i < size(); ++i) values[i] = GetDouble(i);
  return values;
}

bool HostTensor::IsUniform() const {
  const size_t width = SizeOf(dtype_);
  return size() > 0 && bytes().substr(width) == bytes().substr(0, bytes().size() - width);
}

bool HostTensor::operator==(const HostTensor& other) const {
  return dtype_ == other.dtype_ && dims_ == other.dims_ &&
         (bytes().data() == other.bytes().data() || bytes() == other.bytes());
}

absl::StatusOr<HostTensor> Convert(const HostTensor& tensor, DType dtype) {
  if (tensor.dtype() == dtype) return tensor;
  WEFT_ASSIGN_OR_RETURN(HostTensor result, HostTensor::Zeros(dtype, tensor.dims()));
  for (int64_t i = 0, n = tensor.size(); i < n; ++i) result.SetFrom(i, tensor, i);
  return result;
}

std::string DimsText(absl::Span<const int64_t> dims) {
  return absl::StrCat("[", absl::StrJoin(dims, ", "), "]");
}

std::string Describe(const HostTensor& tensor) {
  return absl::StrCat(Name(tensor.dtype()), DimsText(tensor.dims()));
}

}  // namespace weft
