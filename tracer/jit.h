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
#include "weft/tracer/function.h"
#include "weft/tracer/ops.h"

namespace weft {

// Internal.
namespace tracer {

template <typename T>
inline constexpr bool kIsList = false;
template <typename T>
inline constexpr bool kIsList<std::vector<T>> = true;

template <typename T>
struct Unwrapped : std::type_identity<T> {};
template <typename T>
struct Unwrapped<absl::StatusOr<T>> : std::type_identity<T> {};

template <typename T>
void Flatten(const T& value, int parameter, int element, Arguments& flat) {
  if constexpr (kIsList<T>) {
    static_assert(!kIsList<typename T::value_type>, "a list parameter cannot hold lists");
    for (int i = 0; i < std::ssize(value); ++i)
      Flatten<typename T::value_type>(value[i], parameter, i, flat);
  } else if constexpr (std::is_integral_v<T>) {
    flat.push_back({SymInt(value), parameter, element});
  } else {
    flat.push_back({value, parameter, element});
  }
}

template <typename T>
T Restore(const Argument& argument) {
  if constexpr (std::is_integral_v<T>) {
    return static_cast<T>(std::get<SymInt>(argument.value).value());
  } else if constexpr (std::is_floating_point_v<T>) {
    return static_cast<T>(std::get<double>(argument.value));
  } else {
    return std::get<T>(argument.value);
  }
}

template <typename T>
T Restore(const Arguments& flat, int parameter) {
  T value = {};
  for (const Argument& argument : flat) {
    if (argument.parameter != parameter) continue;
    if constexpr (kIsList<T>) {
      value.push_back(Restore<typename T::value_type>(argument));
    } else {
      value = Restore<T>(argument);
    }
  }
  return value;
}

template <typename Result>
Results ToList(const Result& result) {
  if constexpr (!std::is_same_v<Result, typename Unwrapped<Result>::type>) {
    return result.ok() ? ToList(*result) : result.status();
  } else if constexpr (std::is_same_v<Result, Tensor> || kIsList<Result>) {
    return std::vector<Tensor>{result};
  } else {
    return std::apply([](const auto&... parts) { return std::vector<Tensor>{parts...}; }, result);
  }
}

template <typename Result>
Result FromList(std::vector<Tensor> list) {
  if constexpr (std::is_same_v<Result, Tensor>) {
    return std::move(list[0]);
  } else if constexpr (kIsList<Result>) {
    return list;
  } else {
    return [&]<size_t... kAt>(std::index_sequence<kAt...>) {
      return Result{std::move(list[kAt])...};
    }(std::make_index_sequence<std::tuple_size_v<Result>>());
  }
}

}  // namespace tracer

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
