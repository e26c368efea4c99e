#include "weft/compiler/codegen/scratch.h"

#include <utility>
#include <vector>

#include "absl/strings/str_join.h"
#include "weft/compiler/codegen/values.h"

namespace weft::compiler {

Scratch::Scratch(Code& code, DType dtype, int lanes, int vectors, bool local)
    : code_(code), dtype_(dtype), lanes_(lanes), vectors_(vectors), name_(code.Fresh("s")) {
  const std::string declaration =
      absl::StrCat("union { ", RegisterType(dtype, lanes), " vectors[", vectors, "]; ",
                   RegisterType(dtype), " elements[", lanes * vectors, "]; } ", name_, ";");
  local ? code.Declare("__local " + declaration) : code.Line(declaration);
}

std::string Scratch::Place(const std::string& position, int lanes) const {
  return absl::StrCat(name_, lanes == 1 ? ".elements[" : ".vectors[", position, "]");
}

// Bools are kept as in scalars.
void Scratch::Write(const std::string& position, const Val& value) {
  code_.Line(Place(position, value.lanes), " = ",
             dtype_ == DType::kBool && value.lanes > 1 ? "-" : "", value.text, ";");
}

Val Scratch::Read(const std::string& position, int lanes) {
  return Let(code_, dtype_, lanes,
             (dtype_ == DType::kBool && lanes > 1 ? "-" : "") + Place(position, lanes));
}

std::optional<Expr> Scratch::WholeVector(const Expr& element) const {
  if (!code_.Varies(element) || code_.lanes() != lanes_) return std::nullopt;
  const Expr first = code_.AtLane(element, 0);
  for (int lane = 1; lane < lanes_; ++lane) {
    if (code_.AtLane(element, lane) != first + lane) return std::nullopt;
  }
  return Mod(first, lanes_) == 0 ? std::optional(FloorDiv(first, lanes_)) : std::nullopt;
}

void Scratch::WriteAt(const Expr& element, const Val& value) {
  if (const std::optional<Expr> vector = WholeVector(element)) {
    Write(code_.Int(*vector), {Spread(value, lanes_), dtype_, lanes_});
    return;
  }
  const Val named = Let(code_, dtype_, value.lanes, value.text);
  for (int lane = 0; lane < code_.LanesAt({element}); ++lane)
    Write(code_.Int(code_.Varies(element) ? code_.AtLane(element, lane) : element),
          Lane(named, lane));
}

Val Scratch::ReadAt(const Expr& element) {
  if (!code_.Varies(element)) return Read(code_.Int(element), 1);
  if (const std::optional<Expr> vector = WholeVector(element))
    return Read(code_.Int(*vector), lanes_);
  std::vector<std::string> lanes(code_.lanes());
  for (int lane = 0; lane < code_.lanes(); ++lane)
    lanes[lane] = Place(code_.Int(code_.AtLane(element, lane)), 1);
  return Let(code_, dtype_, code_.lanes(),
             absl::StrCat("(", RegisterType(dtype_, code_.lanes()), ")(",
                          absl::StrJoin(lanes, ", "), ")"));
}

void Scratch::Fill(const Val& scalar) {
  code_.For("v", vectors_,
            [&](const Expr& v) { Write(code_.Int(v), {Spread(scalar, lanes_), dtype_, lanes_}); });
}

void Scratch::RaiseAtomically(const std::string& position, const std::string& value) {
  code_.Line("atomic_max(&", Place(position, 1), ", ", value, ");");
}

ValueQueue::ValueQueue(Code& code, std::vector<Val> variables, int width, bool in_registers)
    : code_(code), variables_(std::move(variables)), width_(width) {
  if (in_registers) return;
  array_.emplace(code, variables_[0].dtype, variables_[0].lanes,
                 static_cast<int>(variables_.size()));
  for (size_t i = 0; i < variables_.size(); ++i) array_->Write(absl::StrCat(i), variables_[i]);
}

Val ValueQueue::At(const Expr& trip, int i) {
  return array_ ? array_->Read(code_.Int(trip * width_ + i), variables_[0].lanes) : variables_[i];
}

void ValueQueue::Advance() {
  for (size_t i = width_; i < variables_.size() && !array_; ++i)
    Assign(code_, variables_[i - width_], variables_[i]);
}

Val ByLanes(Code& code, DType dtype, absl::FunctionRef<Val(const std::string&)> scalar) {
  Scratch lanes(code, dtype, code.lanes());
  code.ForEachLane([&](const std::string& lane) { lanes.Write(lane, scalar(lane)); });
  return lanes.Read("0", code.lanes());
}

}  // namespace weft::compiler
