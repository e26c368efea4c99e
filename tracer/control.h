// Branches and loops that depend on tensors, and yet stay within one trace.
//
// Within a traced function each body is recorded, whether or not this call runs it, and may be
// called several times for that. It may use any tensor around it, but must have no effect other
// than its result, and cannot read a tensor. Outside one, these are C++'s own `if` and `for`.
//
// A result or a state is a Tensor, or a std::vector, std::array, std::pair or std::tuple of them,
// which a body may wrap in absl::StatusOr. Each tensor keeps its dtype and rank; dims may differ.
// A condition has one element, a bool or an integer, and holds unless that is 0.
#pragma once

#include <functional>
#include <type_traits>
#include <utility>
#include <vector>

#include "weft/tracer/erasure.h"
#include "weft/tracer/ops.h"

namespace weft {
namespace tracer {

// The same with lists of tensors, for the templates below. An If that fails gives at least `least`.
std::vector<Tensor> Branch(const Operand& condition, const std::function<Results()>& yes,
                           const std::function<Results()>& no, size_t least);
std::vector<Tensor> Loop(
    const SymInt& limit, const std::vector<Tensor>& initial,
    const std::function<Results(const std::vector<Tensor>&)>& condition,
    const std::function<Results(const SymInt&, const std::vector<Tensor>&)>& body, Site site);

}  // namespace tracer

// condition ? yes() : no()
template <typename Yes, typename No>
auto If(const Operand& condition, Yes yes, No no) {
  using Result = typename tracer::Unwrapped<std::decay_t<decltype(yes())>>::type;
  static_assert(
      std::is_same_v<Result, typename tracer::Unwrapped<std::decay_t<decltype(no())>>::type>,
      "both branches must return the same type");
  return tracer::FromList<Result>(tracer::Branch(
      condition, [&] { return tracer::ToList(yes()); }, [&] { return tracer::ToList(no()); },
      tracer::FixedLength<Result>()));
}

// for (SymInt trip = 0; condition(state) && trip < limit; trip = trip + 1)
//   state = body(trip, state);
// return state;
template <typename State, typename Test, typename Body>
State While(const SymInt& limit, const State& state, Test condition, Body body,
            Site site = Site::current()) {
  return tracer::FromList<State>(tracer::Loop(
      limit, *tracer::ToList(state),
      [&](const std::vector<Tensor>& list) {
        return tracer::ToList(absl::StatusOr<Tensor>(condition(tracer::FromList<State>(list))));
      },
      [&](const SymInt& trip, const std::vector<Tensor>& list) {
        return tracer::ToList(body(trip, tracer::FromList<State>(list)));
      },
      site));
}

// The same with no condition, so that no trip waits for the device.
template <typename State, typename Body>
State While(const SymInt& limit, const State& state, Body body, Site site = Site::current()) {
  const auto always = [](const State&) { return Tensor(HostTensor::OfInts(DType::kBool, {1})); };
  return While(limit, state, always, std::move(body), site);
}

}  // namespace weft
