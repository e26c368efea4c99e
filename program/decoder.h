// Turns the messages of a file's header into the parts of a program.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/types/span.h"
#include "program/program.pb.h"
#include "weft/program/control.h"
#include "weft/program/step_list.h"
#include "weft/support/file.h"

namespace weft {

// The weights' part of a file.
class WeightSection {
 public:
  // With `carve`, each weight's memory is freed as soon as nothing holds that weight.
  WeightSection(SharedBytes bytes, bool carve) : bytes_(std::move(bytes)), carve_(carve) {}

  // Short, if it does not lie within the section.
  SharedBytes At(uint64_t offset, uint64_t size) {
    if (offset > bytes_.view.size()) return {};
    const absl::string_view part = bytes_.view.substr(offset, size);
    if (!carve_) return {part, bytes_.owner};
    const auto [entry, added] = carved_.try_emplace({offset, size});
    if (added) entry->second = Carve(bytes_, part);
    return entry->second;
  }

 private:
  SharedBytes bytes_;
  bool carve_;
  std::map<std::pair<uint64_t, uint64_t>, SharedBytes> carved_;
};

template <typename Message>
using Repeated = google::protobuf::RepeatedPtrField<Message>;

// The first error sticks, and what is read after it means nothing.
class Decoder {
 public:
  Decoder(const Repeated<std::string>& exprs, WeightSection& weights);

  const absl::Status& status() const { return status_; }

  std::vector<Expr> Exprs(absl::Span<const uint32_t> indices);
  DType DTypeNamed(const std::string& name);
  Check Read(const format::Check& in);
  Instruction Read(const format::Instruction& in);
  StepList::Tensor Read(const format::Tensor& in);
  StepList::Image Read(const format::Image& in);
  StepList::Step Read(const format::Step& in);
  planner::Plan Read(const format::Plan& in);

  template <typename Message>
  auto Read(const Repeated<Message>& in) {
    std::vector<decltype(Read(in[0]))> list;
    for (const Message& message : in) list.push_back(Read(message));
    return list;
  }

  // All but the inputs and outputs, which differ between versions.
  template <typename Message>
  StepList ReadSteps(const Message& in) {
    return {.checks = Read(in.checks()),
            .index_extents = Exprs(in.index_extents()),
            .tensors = Read(in.tensors()),
            .steps = Read(in.steps()),
            .plan = Read(in.plan()),
            .images = Read(in.images())};
  }

 private:
  template <typename T>
  T Known(const std::optional<T>& value, const char* what);
  Expr Lookup(uint32_t index);

  WeightSection& weights_;
  std::vector<Expr> exprs_;
  absl::Status status_;
};

}  // namespace weft
