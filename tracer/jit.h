// Turns a C++ function of tensors into one that is traced, compiled and cached.
//
//     auto scale = weft::Jit(backend, [](weft::Tensor x, weft::SymInt n) { return x * n; });
//     absl::StatusOr<weft::Tensor> y = scale(x, 3);
//
// A parameter is a Tensor, a SymInt, an integer, a float, or a std::vector of one of these. Plain
// integers and floats are constants of a trace. The result is a Tensor, or a std::vector,
// std::array, std::pair or std::tuple of them, and may be wrapped in absl::StatusOr.
#pragma once

#include <functional>
#include <memory>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "weft/tracer/control.h"
#include "weft/tracer/erasure.h"
#include "weft/tracer/function.h"
#include "weft/tracer/ops.h"

namespace weft {

// Copies share their traces. Any thread may call it, and so may another traced function, of whose
// trace it then becomes a part.
template <typename Result, typename... Parameters>
class Jitted {
 public:
  template <typename Returned, typename... Declared>
  Jitted(std::shared_ptr<const Backend> backend, std::function<Returned(Declared...)> body,
         JitOptions options) {
    const auto erased = [body = std::move(body)](const tracer::Arguments& flat) {
      return [&]<int... kAt>(std::integer_sequence<int, kAt...>) {
        return tracer::ToList(body(tracer::Restore<Parameters>(flat, kAt)...));
      }(std::make_integer_sequence<int, sizeof...(Parameters)>());
    };
    function_ = tracer::Function::Create(std::move(backend), erased, std::move(options));
  }

  absl::StatusOr<Result> operator()(const Parameters&... arguments) const {
    tracer::Results results = function_->Call(Flat(arguments...));
    if (!results.ok()) return results.status();
    return tracer::FromList<Result>(*std::move(results));
  }

  // The trace that serves these arguments, with its guards as checks. Its inputs are the tensors
  // and, as int64 scalars, the integers. A function with a graph break has none.
  absl::StatusOr<std::shared_ptr<const ir::Graph>> GraphFor(const Parameters&... arguments) const {
    return function_->GraphFor(Flat(arguments...));
  }

  JitStats stats() const { return function_->stats(); }

 private:
  static tracer::Arguments Flat(const Parameters&... arguments) {
    tracer::Arguments flat;
    flat.reserve(sizeof...(Parameters));
    [[maybe_unused]] int parameter = 0;
    (tracer::Flatten(arguments, parameter++, -1, flat), ...);
    return flat;
  }

  std::shared_ptr<tracer::Function> function_;
};

// The body runs only to be traced, so what it captures is constant. If that has changed by the time
// that a call needs a new trace, the call fails.
template <typename Body>
auto Jit(std::shared_ptr<const Backend> backend, Body body, JitOptions options = {}) {
  return [&]<typename Returned, typename... Declared>(std::function<Returned(Declared...)> typed) {
    return Jitted<typename tracer::Unwrapped<Returned>::type, std::decay_t<Declared>...>(
        std::move(backend), std::move(typed), std::move(options));
  }(std::function(std::move(body)));
}

}  // namespace weft
