// What the C API's handles hold, and how its calls fail.
#pragma once

#include <initializer_list>
#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "absl/functional/function_ref.h"
#include "weft/runtime/session.h"
#include "weft/weft.h"

struct weft_error {
  weft_error_kind kind;
  std::string message;
};

struct weft_device {
  std::shared_ptr<weft::opencl::Device> device;
};

struct weft_port {
  weft::Port port;
  std::vector<std::string> dim_names;
};

struct weft_model {
  explicit weft_model(std::shared_ptr<const weft::Model> loaded);

  std::shared_ptr<const weft::Model> model;
  std::vector<weft_port> inputs;
  std::vector<weft_port> outputs;
};

struct weft_session {
  weft::Session session;
};

struct weft_run {
  std::variant<weft::PendingRun<weft::HostTensor>, weft::PendingRun<weft::DeviceTensor>> run;
};

struct weft_tensor {
  weft::AnyTensor tensor;
};

namespace weft::c {

// Runs `body` unless one of `needed` is null, and lets no exception out.
weft_error* Call(std::initializer_list<const void*> needed,
                 absl::FunctionRef<absl::Status()> body) noexcept;

// The same, for a body whose result is what a new handle holds.
template <typename Handle, typename Body>
weft_error* Make(std::initializer_list<const void*> needed, Handle** handle, Body body) noexcept {
  if (handle != nullptr) *handle = nullptr;
  return Call(needed, [&]() -> absl::Status {
    if (handle == nullptr) return absl::InvalidArgumentError("the place for the result is NULL");
    auto result = body();
    if (!result.ok()) return result.status();
    // NOLINTNEXTLINE(bugprone-unhandled-exception-at-new): Call catches it.
    *handle = new Handle{*std::move(result)};
    return absl::OkStatus();
  });
}

std::vector<weft_port> WithDimNames(const std::vector<Port>& ports);
opencl::CacheOptions CacheIn(const char* folder);
absl::StatusOr<DType> ToDType(weft_dtype dtype);
absl::StatusOr<Dims> ToDims(const int64_t* dims, size_t rank);

}  // namespace weft::c
