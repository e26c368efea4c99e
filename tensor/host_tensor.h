// A dense, row-major tensor in host memory.
#pragma once

#include <cstdint>
#include <cstring>
#include <map>
#include <memory>
#include <string>
#include <type_traits>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "weft/support/shared_bytes.h"
#include "weft/tensor/dtype.h"

namespace weft {

using Dims = std::vector<int64_t>;

// Copies share their elements. Write only to a tensor from Zeros, and before sharing it.
class HostTensor {
 public:
  // An empty float32 vector.
  HostTensor() = default;

  // These fail on a negative dim, a size that overflows, and too little memory.
  static absl::StatusOr<HostTensor> Zeros(DType dtype, Dims dims);
  // Shares `bytes`, which need no alignment and must be exactly the tensor's size.
  static absl::StatusOr<HostTensor> FromBytes(DType dtype, Dims dims, SharedBytes bytes);

  // Copies `values`, whose type gives the dtype.
  template <typename T>
  static absl::StatusOr<HostTensor> FromVector(const std::vector<T>& values, Dims dims) {
    static_assert(!std::is_same_v<T, bool>, "give booleans to FromBytes");
    return FromBytes(kDTypeOf<T>, std::move(dims),
                     SharedBytes::FromString({reinterpret_cast<const char*>(values.data()),
                                              values.size() * sizeof(T)}));
  }

  // Vectors of a few values, converted to `dtype`.
  static HostTensor OfDoubles(DType dtype, absl::Span<const double> values);
  static HostTensor OfInts(DType dtype, absl::Span<const int64_t> values);

  DType dtype() const { return dtype_; }
  const Dims& dims() const { return dims_; }
  int rank() const { return static_cast<int>(dims_.size()); }
  int64_t size() const { return static_cast<int64_t>(bytes_.view.size()) / SizeOf(dtype_); }
  absl::string_view bytes() const { return bytes_.view; }
  const SharedBytes& shared_bytes() const { return bytes_; }
  char* mutable_data() { return const_cast<char*>(bytes_.view.data()); }

  // The same elements; `dims` must have the same product.
  HostTensor Reshaped(Dims dims) const;

  // Elements by row-major position, converted as a cast does: between integers they wrap; from
  // floats to integers they truncate and saturate, and NaN is 0.
  double GetDouble(int64_t i) const;
  int64_t GetInt(int64_t i) const;
  void SetDouble(int64_t i, double value);
  void SetInt(int64_t i, int64_t value);
  void SetFrom(int64_t i, const HostTensor& source, int64_t source_index);
  std::vector<double> ToDoubles() const;
  // Every element, converted likewise.
  template <typename T>
  std::vector<T> ToVector() const;

  // Whether there are elements and all have the same bits.
  bool IsUniform() const;
  // Equal dtype, dims and bits.
  bool operator==(const HostTensor& other) const;

 private:
  DType dtype_ = DType::kF32;
  Dims dims_ = {0};
  SharedBytes bytes_;
};

using NamedTensors = std::map<std::string, HostTensor>;

absl::StatusOr<int64_t> ByteSize(DType dtype, absl::Span<const int64_t> dims);
absl::StatusOr<HostTensor> Convert(const HostTensor& tensor, DType dtype);

template <typename T>
std::vector<T> HostTensor::ToVector() const {
  std::vector<T> values(size());
  HostTensor target =
      *FromBytes(kDTypeOf<T>, dims_,
                 {{reinterpret_cast<char*>(values.data()), values.size() * sizeof(T)}, nullptr});
  for (int64_t i = 0; i < size() && dtype_ != kDTypeOf<T>; ++i) target.SetFrom(i, *this, i);
  if (size() > 0 && dtype_ == kDTypeOf<T>)
    std::memcpy(values.data(), bytes().data(), bytes().size());
  return values;
}

// "[2, 3]"
std::string DimsText(absl::Span<const int64_t> dims);
// "float32[2, 3]"
std::string Describe(const HostTensor& tensor);

}  // namespace weft
