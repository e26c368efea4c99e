#include "weft/runtime/state.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "weft/support/scanner.h"
#include "weft/support/status.h"

namespace weft {
namespace {

int64_t Count(absl::Span<const int64_t> dims) {
  return std::accumulate(dims.begin(), dims.end(), int64_t{1}, std::multiplies());
}

absl::Status Bind(const Program::State& state, const State::Entry& entry, Bindings& dims) {
  for (int i = 0; i < std::ssize(state.port.shape); ++i) {
    const Expr& dim = state.port.shape[i];
    const int64_t size = i == state.axis ? entry.length : entry.tensor.dims()[i];
    const int64_t wanted =
        dim.IsSymbol()
            ? dims.emplace(i == state.axis ? state.length : dim.name(), size).first->second
            : Evaluate(dim, dims).value_or(size);
    if (size == wanted) continue;
    return Invalid("state ", Quote(state.port.name), ": dim ", i, " is ", size,
                   ", but this run needs ", wanted, "; reset the state to start again");
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<DeviceTensor> State::Zeros(DType dtype, const Dims& dims) {
  WEFT_ASSIGN_OR_RETURN(DeviceTensor tensor, workspace_.pool().Allocate(dtype, dims));
  WEFT_RETURN_IF_ERROR(workspace_.queue().Fill(tensor.buffer(), 0, Count(dims) * SizeOf(dtype), 0));
  return tensor;
}

// The spare rows are zeros, since the shorter sequences of a batch give them a weight of 0.
absl::StatusOr<DeviceTensor> State::WithRoom(const Entry& entry, int axis, int64_t capacity) {
  const DeviceTensor& old = entry.tensor;
  Dims dims = old.dims();
  const int64_t before = std::exchange(dims[axis], capacity);
  WEFT_ASSIGN_OR_RETURN(DeviceTensor larger, Zeros(old.dtype(), dims));
  const int64_t row = Count(absl::MakeSpan(dims).subspan(axis + 1)) * SizeOf(old.dtype());
  for (int64_t i = Count(absl::MakeSpan(dims).first(axis)) - 1; i >= 0 && entry.length > 0; --i) {
    WEFT_RETURN_IF_ERROR(workspace_.queue().Copy(old.buffer(), i * before * row, larger.buffer(),
                                                 i * capacity * row, entry.length * row));
  }
  return larger;
}

absl::StatusOr<std::vector<State::Entry>> State::Prepare(Bindings& dims) {
  const std::vector<Program::State>& states = program_.states;
  std::vector<Entry> entries = entries_;
  for (size_t i = 0; i < states.size(); ++i) {
    if (entries_.empty()) {
      WEFT_ASSIGN_OR_RETURN(const Dims start, Evaluator(states[i].start).Evaluate(dims));
      WEFT_ASSIGN_OR_RETURN(DeviceTensor zeros, Zeros(states[i].port.dtype, start));
      entries.push_back({std::move(zeros)});
    }
    WEFT_RETURN_IF_ERROR(Bind(states[i], entries[i], dims));
  }
  int64_t length = 0;
  for (size_t i = 0, last = 0; i < states.size(); ++i) {
    const auto& [port, start, axis, name, next_length] = states[i];
    if (axis < 0) continue;
    // Those of all layers are the same, as a rule.
    if (states[last].axis < 0 || i == last || next_length != states[last].next_length) {
      WEFT_ASSIGN_OR_RETURN(length, Evaluate(next_length, dims));
    }
    last = i;
    const int64_t capacity = entries[i].tensor.dims()[axis];
    const int64_t wanted =
        dims.emplace(port.shape[axis].name(), std::max(capacity, CapacityFor(length)))
            .first->second;
    if (wanted < capacity) return Invalid("state ", Quote(port.name), " has outgrown its fellows");
    if (wanted > capacity) {
      WEFT_ASSIGN_OR_RETURN(entries[i].tensor, WithRoom(entries[i], axis, wanted));
    }
    entries[i].length = length;
  }
  return entries;
}

void State::Commit(std::vector<Entry> prepared, absl::Span<const AnyTensor> results) {
  for (size_t i = 0; i < prepared.size(); ++i) {
    const auto& result = std::get<DeviceTensor>(results[i]);
    // Merged decoders give an empty batch for a cache that is to stay as it is.
    const bool stays =
        result.dims().size() > 1 && result.dims()[0] == 0 && prepared[i].tensor.dims()[0] > 0;
    if (program_.states[i].axis < 0 && !stays) prepared[i].tensor = result;
  }
  entries_ = std::move(prepared);
}

absl::Status State::Truncate(int64_t length) {
  if (program_.states.empty()) return Invalid("the model has no state");
  for (size_t i = 0; i < program_.states.size(); ++i) {
    const std::string name = Quote(program_.states[i].port.name);
    if (program_.states[i].axis < 0)
      return Invalid("state ", name, " is replaced by each run, so it cannot be truncated");
    const int64_t held = entries_.empty() ? 0 : entries_[i].length;
    if (length < 0 || length > held)
      return Invalid("state ", name, " has length ", held, ", and cannot be truncated to ", length);
  }
  for (Entry& entry : entries_) entry.length = length;
  return absl::OkStatus();
}

}  // namespace weft
