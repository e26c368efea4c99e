#include "weft/api/c/handles.h"

#include <algorithm>
#include <exception>
#include <new>

#include "weft/support/scanner.h"
#include "weft/support/status.h"
#include "weft/symbolic/text.h"
#include "weft/tensor/dtype_count.h"

namespace weft::c {
namespace {

static_assert(WEFT_BOOL == static_cast<int>(DType::kBool) &&
              WEFT_INT64 == static_cast<int>(DType::kI64) &&
              WEFT_FLOAT64 == static_cast<int>(DType::kF64));

// For when there is no memory for an error. It is never freed.
weft_error no_memory = {WEFT_ERROR_OUT_OF_MEMORY, "out of memory"};

weft_error_kind KindOf(absl::StatusCode code) {
  switch (code) {
    case absl::StatusCode::kInvalidArgument:
    case absl::StatusCode::kNotFound:
    case absl::StatusCode::kPermissionDenied:
    case absl::StatusCode::kOutOfRange:
    case absl::StatusCode::kDataLoss:
      return WEFT_ERROR_INVALID;
    case absl::StatusCode::kUnimplemented:
      return WEFT_ERROR_UNSUPPORTED;
    case absl::StatusCode::kResourceExhausted:
      return WEFT_ERROR_OUT_OF_MEMORY;
    case absl::StatusCode::kUnavailable:
      return WEFT_ERROR_NO_DEVICE;
    case absl::StatusCode::kCancelled:
      return WEFT_ERROR_CANCELLED;
    default:
      return WEFT_ERROR_OTHER;
  }
}

}  // namespace

std::vector<weft_port> WithDimNames(const std::vector<Port>& ports) {
  std::vector<weft_port> named;
  for (const Port& port : ports) {
    named.push_back({port});
    for (const Expr& dim : port.shape)
      named.back().dim_names.push_back(dim.IsSymbol() ? dim.name() : ToString(dim));
  }
  return named;
}

weft_error* Call(std::initializer_list<const void*> needed,
                 absl::FunctionRef<absl::Status()> body) noexcept {
  try {
    const absl::Status status =
        std::ranges::count(needed, nullptr) > 0 ? Invalid("a needed argument is NULL") : body();
    return status.ok() ? nullptr
                       : new weft_error{KindOf(status.code()), Printable(status.message(), "\n\t")};
  } catch (
      const std::exception&) {  // Weft throws none; containers do, for sizes that cannot be had.
    return &no_memory;
  }
}

opencl::CacheOptions CacheIn(const char* folder) {
  opencl::CacheOptions cache = opencl::CacheOptions::FromEnvironment();
  if (folder != nullptr) cache.folder = folder;
  return cache;
}

absl::StatusOr<DType> ToDType(weft_dtype dtype) {
  if (dtype < 0 || dtype >= kDTypeCount) return Invalid(dtype, " is not a dtype");
  return static_cast<DType>(dtype);
}

absl::StatusOr<Dims> ToDims(const int64_t* dims, size_t rank) {
  if (dims == nullptr && rank > 0) return Invalid("the dims are NULL");
  return Dims(dims, dims + rank);
}

}  // namespace weft::c

weft_model::weft_model(std::shared_ptr<const weft::Model> loaded)
    : model(std::move(loaded)),
      inputs(weft::c::WithDimNames(model->inputs())),
      outputs(weft::c::WithDimNames(model->outputs())) {}

void weft_error_free(weft_error* error) {
  if (error != &weft::c::no_memory) delete error;
}
