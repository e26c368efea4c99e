#include "weft/importer/call.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "weft/importer/tensors.h"
#include "weft/ir/fold.h"
#include "weft/support/scanner.h"
#include "weft/symbolic/text.h"

namespace weft::onnx {
namespace {

// ONNX's numbers for the types of attributes.
enum AttributeType : uint8_t {
  kFloat = 1,
  kInt = 2,
  kString = 3,
  kTensor = 4,
  kFloats = 6,
  kInts = 7
};

// Of a list of sizes, such as those of a Split.
constexpr int64_t kMaxListLength = 1 << 16;

}  // namespace

int Call::output_count() const { return node_.output_size(); }

Value Call::operator[](int i) const {
  const std::optional<Value> input = i < std::ssize(inputs_) ? inputs_[i] : std::nullopt;
  return input ? *input : Fail("input ", i, " is missing");
}

std::vector<Value> Call::Inputs() const {
  std::vector<Value> values;
  for (int i = 0; i == 0 || i < std::ssize(inputs_); ++i) values.push_back((*this)[i]);
  return values;
}

void Call::RefuseRunTimeValue(int i) const {
  Refuse("input ", i, " (", Quote(node_.input(i)),
         ") must be known at compile time, but depends on ",
         "data; fix the model input that it comes from with --const");
}

Shape Call::Sizes(int i) const {
  ir::NodeId id = (*this)[i].id();
  if (!ok()) return {};
  const ir::Graph& graph = builder_.graph();
  if (graph[id].op == Op::kCast && IsFloat(graph[id].type.dtype)) id = graph[id].operands[0];
  if (std::optional<Shape> sizes = ir::SymbolicValue(graph, id)) {
    for (Expr& size : *sizes) size = facts().Simplify(size);
    return *sizes;
  }
  const std::optional<HostTensor> constant = ir::ConstantValue(graph, id, kMaxListLength);
  if (!constant) {
    RefuseRunTimeValue(i);
    return {};
  }
  Shape sizes;
  for (int64_t j = 0; j < constant->size(); ++j) {
    if (constant->GetDouble(j) != std::trunc(constant->GetDouble(j)))
      Fail("input ", i, " is not whole");
    sizes.emplace_back(constant->GetInt(j));
  }
  return sizes;
}

Dims Call::Ints(int i) const {
  const Shape sizes = Sizes(i);
  const std::optional<Dims> ints = ir::StaticDims(sizes);
  if (!ints) Refuse("input ", i, " must be constant, but is ", weft::ToString(sizes));
  return ints.value_or(Dims());
}

std::vector<double> Call::Doubles(int i) const {
  const ir::NodeId id = (*this)[i].id();
  if (!ok()) return {};
  const std::optional<HostTensor> constant =
      ir::ConstantValue(builder_.graph(), id, kMaxListLength);
  if (constant) return constant->ToDoubles();
  RefuseRunTimeValue(i);
  return {};
}

std::optional<Shape> Call::SizesFrom(const std::string& attribute, int i) {
  if (Has(attribute)) return ir::ToShape(IntList(attribute));
  return HasInput(i) ? std::optional(Sizes(i)) : std::nullopt;
}

std::optional<Dims> Call::IntsFrom(const std::string& attribute, int i) {
  if (Has(attribute)) return IntList(attribute);
  return HasInput(i) ? std::optional(Ints(i)) : std::nullopt;
}

bool Call::Has(const std::string& name) const {
  return std::ranges::count(node_.attribute(), name, &Attribute::name) > 0;
}

Attribute* Call::Find(const std::string& name, int type) {
  read_.insert(name);
  for (Attribute& attribute : *node_.mutable_attribute()) {
    if (attribute.name() != name) continue;
    if (!attribute.has_type() || attribute.type() == type) return &attribute;
    Fail("attribute ", name, " has the wrong type");
  }
  return nullptr;
}

int64_t Call::Int(const std::string& name, int64_t otherwise) {
  const Attribute* found = Find(name, kInt);
  return found != nullptr ? found->i() : otherwise;
}

double Call::Float(const std::string& name, double otherwise) {
  const Attribute* found = Find(name, kFloat);
  return found != nullptr ? found->f() : otherwise;
}

std::string Call::String(const std::string& name, const std::string& otherwise) {
  const Attribute* found = Find(name, kString);
  return found != nullptr ? found->s() : otherwise;
}

Dims Call::IntList(const std::string& name, const Dims& otherwise) {
  const Attribute* found = Find(name, kInts);
  return found != nullptr ? Dims(found->ints().begin(), found->ints().end()) : otherwise;
}

std::vector<double> Call::FloatList(const std::string& name) {
  const Attribute* found = Find(name, kFloats);
  if (found == nullptr) return {};
  return {found->floats().begin(), found->floats().end()};
}

HostTensor Call::Tensor(const std::string& name, const HostTensor& otherwise) {
  Attribute* found = Find(name, kTensor);
  if (found == nullptr) return otherwise;
  const absl::StatusOr<HostTensor> tensor = tensors_.Read(*found->mutable_t());
  if (!tensor.ok()) builder_.Fail(tensor.status());
  return tensor.value_or(otherwise);
}

DType Call::ElementType(const std::string& name) {
  const absl::StatusOr<DType> dtype = ToDType(Int(name, 0));
  if (!dtype.ok()) builder_.Fail(dtype.status());
  return dtype.value_or(DType::kF32);
}

void Call::RefuseUnreadAttributes() const {
  for (const Attribute& attribute : node_.attribute()) {
    if (!read_.contains(attribute.name()))
      Refuse("attribute ", Quote(attribute.name()), " is not supported");
  }
}

Dims AxisRange(int64_t first, int64_t last) {
  Dims axes(std::max<int64_t>(last - first, 0));
  std::iota(axes.begin(), axes.end(), first);
  return axes;
}

}  // namespace weft::onnx
