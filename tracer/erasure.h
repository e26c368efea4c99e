// Turns a traced function's C++ arguments and results into flat lists, and back. jit.h's templates
// need this, and programs do not.
#pragma once

#include <tuple>
#include <type_traits>
#include <utility>
#include <variant>
#include <vector>

#include "absl/status/statusor.h"
#include "weft/tracer/function.h"

namespace weft::tracer {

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
    flat.push_back({SymInt(value), parameter, element, /*is_plain=*/true});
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

// How many tensors a result has, or 0 if its type does not say.
template <typename Result>
constexpr size_t FixedLength() {
  if constexpr (std::is_same_v<Result, Tensor> || kIsList<Result>) {
    return kIsList<Result> ? 0 : 1;
  } else {
    return std::tuple_size_v<Result>;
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

}  // namespace weft::tracer
