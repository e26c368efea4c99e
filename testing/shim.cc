// An OpenCL library that passes each call on to QuirkyGpu, counts it, and fails on cue. Name it in
// WEFT_OPENCL_LIBRARY.
#include "weft/testing/shim.h"

#include <tuple>
#include <type_traits>

#include "weft/testing/quirks.h"

extern "C" {
weft::ShimState weft_shim_state;
}

namespace weft {
namespace {

using opencl::Driver;

template <auto kFunction, auto... kOthers>
constexpr bool IsOneOf() {
  using Function = std::integral_constant<decltype(kFunction), kFunction>;
  return (std::is_same_v<Function, std::integral_constant<decltype(kOthers), kOthers>> || ...);
}

template <typename Argument>
bool GetsEvent(Argument argument) {
  if constexpr (std::is_same_v<Argument, cl_event*>) return argument != nullptr;
  return false;
}

template <typename Argument>
Argument WithoutEvent(Argument argument) {
  return GetsEvent(argument) ? Argument() : argument;
}

template <auto kFunction, typename Type>
struct Hook;

template <auto kFunction, typename Result, typename... Arguments>
struct Hook<kFunction, Result(Arguments...)> {
  static constexpr bool kReleases =
      IsOneOf<kFunction, &Driver::clReleaseCommandQueue, &Driver::clReleaseContext,
              &Driver::clReleaseEvent, &Driver::clReleaseKernel, &Driver::clReleaseMemObject,
              &Driver::clReleaseProgram>();
  static constexpr bool kRetains =
      IsOneOf<kFunction, &Driver::clRetainCommandQueue, &Driver::clRetainContext,
              &Driver::clRetainEvent, &Driver::clRetainMemObject>();
  static constexpr bool kUnmaps = IsOneOf<kFunction, &Driver::clEnqueueUnmapMemObject>();

  static Result Call(Arguments... arguments) {
    ShimState& state = weft_shim_state;
    const int64_t number = state.calls++;
    const bool lost = state.loses_device && number >= state.failing_call;
    if (!lost && number != state.failing_call) return Pass(arguments...);
    // Nothing more can be asked of a caller that has given an object back, and a device that is
    // lost runs nothing more.
    if (kReleases || (lost && (kUnmaps || IsOneOf<kFunction, &Driver::clFinish>())))
      Pass(WithoutEvent(arguments)...);
    if constexpr (std::is_pointer_v<Result>) {
      if (cl_int* code = Last(arguments...)) *code = CL_OUT_OF_RESOURCES;
      return nullptr;
    } else {
      return CL_OUT_OF_RESOURCES;
    }
  }

  static auto Last(Arguments... arguments) {
    return std::get<sizeof...(Arguments) - 1>(std::tuple(arguments...));
  }

  static Result Pass(Arguments... arguments) {
    const Result result = (QuirkyGpu().*kFunction)(arguments...);
    std::atomic<int64_t>& held = weft_shim_state.held;
    bool succeeded = false;
    if constexpr (std::is_pointer_v<Result>) {
      succeeded = result != nullptr;
    } else {
      succeeded = result == CL_SUCCESS;
    }
    if (!succeeded) return result;
    held += std::is_pointer_v<Result> || kRetains ? 1 : 0;
    held += (0 + ... + (GetsEvent(arguments) ? 1 : 0));
    held -= kReleases || kUnmaps ? 1 : 0;
    return result;
  }
};

}  // namespace
}  // namespace weft

// An indirect function spares writing each signature out again.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define WEFT_EXPORT(name)                                                 \
  decltype(&name) Resolve_##name() {                                      \
    return weft::Hook<&weft::opencl::Driver::name, decltype(name)>::Call; \
  }                                                                       \
  decltype(name) name __attribute__((ifunc("Resolve_" #name)))
// NOLINTEND(bugprone-macro-parentheses)

extern "C" {
WEFT_OPENCL_FUNCTIONS(WEFT_EXPORT);
}
