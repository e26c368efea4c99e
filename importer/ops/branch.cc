// If. Where its branches give tensors of different ranks, the graph is built for one of them.
#include <array>

#include "weft/importer/call.h"
#include "weft/ir/body.h"
#include "weft/ir/control.h"

namespace weft::onnx {
namespace {

constexpr std::array kBranches = {"then_branch", "else_branch"};

// What a branch gives, apart from the values, which do not outlive its builder.
struct Outline {
  std::optional<int> rank;  // Of a tensor.
  const NarrowType* narrow = nullptr;
  std::optional<SequenceForm> form;
};

// Empty if the branch cannot be built.
std::vector<Outline> Try(Call& call, int side, const Condition& taken) {
  ir::Body trial(&call.builder());
  trial.Require(taken, "the branch is taken");
  std::vector<Outline> outlines;
  for (const Datum& datum : call.Body(kBranches[side], trial)) {
    outlines.push_back({datum.tensor ? std::optional(datum.tensor->rank()) : std::nullopt,
                        datum.narrow,
                        datum.sequence ? std::optional(FormOf(*datum.sequence)) : std::nullopt});
  }
  return trial.ok() ? outlines : std::vector<Outline>();
}

// `both` gets the forms that serve the two.
bool Reconcile(std::vector<Outline>& both, const std::vector<Outline>& other, ir::Builder& outer) {
  if (both.size() != other.size()) return false;
  for (size_t i = 0; i < both.size(); ++i) {
    if (both[i].rank != other[i].rank || both[i].form.has_value() != other[i].form.has_value())
      return false;
    if (both[i].form) both[i].form = Merge(*both[i].form, *other[i].form, outer);
  }
  return true;
}

Results If(Call& call) {
  ir::Builder& builder = call.builder();
  const Expr condition = call.Size(0);
  for (const char* name : kBranches) call.Ignore(name);
  const std::array taken = {Ne(condition, 0), Eq(condition, 0)};
  const auto only = [&](int side) { return call.Body(kBranches[side], builder); };
  for (const int side : {0, 1}) {
    if (!call.ok() || builder.facts().Proves(taken[side])) return only(side);
  }
  std::vector<Outline> outlines = Try(call, 0, taken[0]);
  const std::vector<Outline> other = Try(call, 1, taken[1]);
  if (outlines.empty()) {
    outlines = other;
  } else if (!other.empty() && !Reconcile(outlines, other, builder)) {
    return only(call.Decide(taken[0], /*usually=*/true, "the branches differ in rank") ? 0 : 1);
  }

  const auto flat = [&](int side, ir::Builder& body) {
    std::vector<Value> values;
    const std::vector<Datum> data = call.Body(kBranches[side], body);
    for (size_t i = 0; i < data.size() && i < outlines.size() && body.ok(); ++i) {
      if (data[i].tensor) values.push_back(*data[i].tensor);
      if (!data[i].sequence || !outlines[i].form) continue;
      if (data[i].sequence->is_read) *data[i].sequence->is_read = true;
      const Packed packed = Pack(body, *data[i].sequence, *outlines[i].form);
      values.insert(values.end(), {packed.flat, packed.dims});
    }
    return values;
  };
  const std::vector<Value> values = ir::If(
      builder, condition, [&](ir::Builder& body) { return flat(0, body); },
      [&](ir::Builder& body) { return flat(1, body); });
  std::vector<Datum> results;
  size_t next = 0;
  for (const auto& [rank, narrow, form] : outlines) {
    if (!call.ok()) break;
    Datum& result = results.emplace_back();
    if (rank) result = {values[next++], narrow};
    if (!form) continue;
    result = Sequence{form->dtype};
    if (form->common) result.sequence->packed = {values[next], values[next + 1], *form->common};
    next += 2;
  }
  return results;
}

}  // namespace

Lowerings BranchLowerings() { return {{"If", If}}; }

}  // namespace weft::onnx
