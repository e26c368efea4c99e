// Einsum, as one matrix product after another.
#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "weft/importer/call.h"
#include "weft/support/scanner.h"

namespace weft::onnx {
namespace {

// A tensor with a label for each axis. The axes of an ellipsis have the codes from 1 up, counted
// from the right.
struct Labelled {
  Value value;
  std::string labels;

  bool Has(char label) const { return absl::StrContains(labels, label); }
  int64_t AxisOf(char label) const { return static_cast<int64_t>(labels.find(label)); }
};

std::string Expand(std::string labels, int64_t count) {
  std::string codes;
  for (int64_t i = std::min<int64_t>(count, ir::kMaxRank); i > 0; --i)
    codes += static_cast<char>(i);
  const size_t at = labels.find("...");
  return at == std::string::npos ? labels : labels.replace(at, 3, codes);
}

Value Arranged(const Labelled& x, const std::string& labels) {
  Dims perm;
  for (const char label : labels) perm.push_back(x.AxisOf(label));
  return Transpose(x.value, perm);
}

// Takes the diagonal of repeated labels, and sums over those that are not `needed`.
Labelled Reduced(Labelled x, const std::string& needed) {
  for (int64_t axis = std::ssize(x.labels) - 1; axis >= 0 && x.value.builder().ok(); --axis) {
    const int64_t first = x.AxisOf(x.labels[axis]);
    if (first == axis && absl::StrContains(needed, x.labels[axis])) continue;
    if (first == axis) {
      x.value = Reduce(Op::kReduceSum, x.value, {axis});
    } else {
      Shape shape = x.value.shape();
      shape[axis] = 1;
      x.value = TakeAlong(
          x.value,
          BroadcastTo(AlongAxis(x.value.builder().Iota(shape[first]), first, x.value.rank()),
                      shape),
          axis);
    }
    x.value = ReshapeAxes(x.value, axis, 1, {});
    x.labels.erase(axis, 1);
  }
  return x;
}

// Every label of one alone is needed.
Labelled Contract(const Labelled& a, const Labelled& b, const std::string& needed) {
  ir::Builder& builder = a.value.builder();
  std::string batch, rows, inner, columns;
  std::map<char, Expr> dims;
  for (const char label : a.labels) {
    dims[label] = a.value.dim(a.AxisOf(label));
    if (b.Has(label)) dims[label] = builder.BroadcastDim(dims[label], b.value.dim(b.AxisOf(label)));
    (!b.Has(label) ? rows : absl::StrContains(needed, label) ? batch : inner) += label;
  }
  for (const char label : b.labels) {
    if (dims.emplace(label, b.value.dim(b.AxisOf(label))).second) columns += label;
  }
  const auto shape = [&](const std::string& labels) {
    Shape sizes;
    for (const char label : labels) sizes.push_back(dims[label]);
    return sizes;
  };
  const auto matrices = [&](const Labelled& x, const std::string& down, const std::string& across) {
    const std::string order = batch + down + across;
    return ReshapeAxes(BroadcastTo(Arranged(x, order), shape(order)), std::ssize(batch),
                       std::ssize(down + across), {Product(shape(down)), Product(shape(across))});
  };
  const Value left = matrices(a, rows, inner);
  const std::string labels = batch + rows + columns;
  return {Reshape(MatMul(left, matrices(b, inner, columns)), shape(labels)), labels};
}

Value Einsum(Call& call) {
  const std::string equation = absl::StrReplaceAll(call.String("equation", ""), {{" ", ""}});
  const std::vector<std::string> sides = absl::StrSplit(equation, "->");
  const std::vector<std::string> terms = absl::StrSplit(sides[0], ',');
  const auto malformed = [&] {
    return call.Fail("the equation ", Quote(equation), " does not suit the inputs");
  };
  const auto is_plain = [](const std::string& term) {
    return std::ranges::all_of(Expand(term, 0), absl::ascii_isalpha);
  };
  if (sides.size() > 2 || std::ssize(terms) != call.input_count() ||
      !std::ranges::all_of(terms, is_plain))
    return malformed();
  std::vector<Labelled> operands;
  std::map<char, int> uses;
  int64_t ellipsis = 0;
  for (int i = 0; i < call.input_count(); ++i) {
    const int64_t hidden = call[i].rank() - std::ssize(Expand(terms[i], 0));
    operands.push_back({call[i], Expand(terms[i], hidden)});
    if (std::ssize(operands[i].labels) != call[i].rank()) return malformed();
    ellipsis = std::max(ellipsis, hidden);
    for (const char label : operands[i].labels) ++uses[label];
  }
  std::string result = sides.size() == 2 ? sides[1] : "...";
  for (const auto& [label, count] : uses) {
    if (sides.size() == 1 && count == 1 && absl::ascii_isalpha(label)) result += label;
  }
  if (!is_plain(result)) return malformed();
  result = Expand(result, ellipsis);
  if (std::ranges::any_of(
          result, [&](char c) { return !uses.contains(c) || std::ranges::count(result, c) > 1; }))
    return malformed();

  const auto needed_from = [&](size_t first) {
    std::string needed = result;
    for (size_t i = first; i < operands.size(); ++i) needed += operands[i].labels;
    return needed;
  };
  Labelled total = Reduced(operands[0], needed_from(1));
  for (size_t i = 1; i < operands.size() && call.ok(); ++i)
    total = Contract(total, Reduced(operands[i], needed_from(i + 1) + total.labels),
                     needed_from(i + 1));
  return Arranged(total, result);
}

}  // namespace

Lowerings EinsumLowerings() { return {{"Einsum", Einsum}}; }

}  // namespace weft::onnx
