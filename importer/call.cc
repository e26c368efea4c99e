#include "weft/importer/call.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "absl/strings/str_join.h"
#include "weft/importer/scope.h"
#include "weft/importer/tensors.h"
#include "weft/ir/body.h"
#include "weft/ir/control.h"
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
  kGraph = 5,
  kFloats = 6,
  kInts = 7,
  kStrings = 8,
  kSparseTensor = 11
};

// Of a list of sizes, such as those of a Split.
constexpr int64_t kMaxListLength = 1 << 16;

}  // namespace

Call::Call(Scope& scope, Node& node, std::vector<Datum> inputs)
    : scope_(scope), builder_(scope.builder()), node_(node), inputs_(std::move(inputs)) {}

int64_t Call::opset() const { return scope_.opset(); }

bool Call::HasOutput(int i) const { return i < output_count() && !node_.output(i).empty(); }

int Call::output_count() const { return node_.output_size(); }

const Datum& Call::datum(int i) const {
  static const Datum kNone;
  return i < input_count() ? inputs_[i] : kNone;
}

Value Call::operator[](int i) const {
  return HasInput(i) ? TensorOf(builder_, inputs_[i]) : Fail("input ", i, " is missing");
}

Results Call::As(const std::string& op, std::vector<Datum> inputs) {
  Call other(scope_, node_, std::move(inputs));
  Results results = AllLowerings().at(op)(other);
  read_.merge(other.read_);
  return results;
}

bool Call::Decide(const Condition& condition, bool usually, absl::string_view why) const {
  const Truth truth = facts().Prove(condition);
  if (truth != Truth::kUnknown) return truth == Truth::kTrue;
  return scope_.context().decisions.Decide(builder_, condition, usually, why);
}

void Call::RefuseIfSet(const std::string& name, int64_t unset) {
  if (Int(name, unset) != unset) Refuse("attribute ", name, " is not supported");
}

void Call::RefuseInputsFrom(int first) const {
  for (int i = first; i < input_count(); ++i) {
    if (HasInput(i)) Refuse("input ", i, " is not supported");
  }
}

std::vector<Value> Call::Inputs() const {
  std::vector<Value> values;
  for (int i = 0; i == 0 || i < std::ssize(inputs_); ++i) values.push_back((*this)[i]);
  return values;
}

std::optional<HostTensor> Call::Constant(int i) const {
  const ir::NodeId id = (*this)[i].id();
  return ok() ? ir::ConstantValue(builder_.graph(), id, kMaxListLength) : std::nullopt;
}

Value Call::Whole(int i) const {
  const std::optional<Value>& packed = datum(i).packed;
  if (!ok() || !packed) return (*this)[i];
  const NarrowType& type = *datum(i).narrow;
  absl::StatusOr<HostTensor> codes =
      UnpackRows(builder_.graph()[packed->id()].value, type.bits, (*this)[i].dim(-1).constant());
  if (codes.ok()) codes = Convert(*codes, DType::kI8);
  if (!codes.ok()) return builder_.Fail(codes.status());
  for (int64_t j = 0; j < codes->size(); ++j)
    codes->SetDouble(j, Decode(type, static_cast<uint32_t>(codes->GetInt(j))));
  return builder_.Constant(*codes);
}

Shape Call::Sizes(int i) const {
  Value x = (*this)[i];
  if (!ok()) return {};
  // Range and OneHot take floats, but only as scalars.
  if (IsFloat(x.dtype()) && Product(x.shape()) != 0 && Product(x.shape()) != 1) {
    Fail("input ", i, " must hold integers, but it holds floats");
    return {};
  }
  const ir::Graph& graph = builder_.graph();
  if (const ir::Node& node = graph[x.id()];
      node.op == Op::kCast && IsFloat(x.dtype()) && !IsFloat(graph[node.operands[0]].type.dtype))
    x = {builder_, node.operands[0]};
  // How many there are decides a rank.
  if (!ir::StaticDims(x.shape())) return ir::ToShape(Ints(i));
  return ReadValues(IsFloat(x.dtype()) ? Cast(x, DType::kI64) : x);
}

Expr Call::Size(int i) const {
  const Shape sizes = Sizes(i);
  if (sizes.size() != 1) Fail("input ", i, " is not a scalar");
  return ok() ? sizes[0] : 1;
}

Dims Call::Ints(int i) const {
  if (const std::optional<HostTensor> constant = Constant(i)) {
    Dims ints(constant->size());
    for (int64_t j = 0; j < constant->size(); ++j) ints[j] = constant->GetInt(j);
    return ints;
  }
  if (!ok() || Product((*this)[i].shape()) == 0) return {};
  if (std::optional<Shape> known = ir::SymbolicValue(builder_.graph(), (*this)[i].id())) {
    for (Expr& value : *known) value = facts().Simplify(value);
    if (const std::optional<Dims> ints = ir::StaticDims(*known)) return *ints;
  }
  const std::set<std::string> behind = ir::Body::InputsBehind((*this)[i]);
  scope_.context().wanted_inputs.insert(behind.begin(), behind.end());
  const auto flag = [](std::string* out, const std::string& name) {
    absl::StrAppend(out, " --const ", name, "=FILE");
  };
  Refuse("input ", i, " (", Quote(i < node_.input_size() ? node_.input(i) : ""),
         ") decides the structure of the graph, and must be known at compile time",
         behind.empty() ? "" : "; give", absl::StrJoin(behind, "", flag));
  return {};
}

int64_t Call::OneInt(int i) const {
  const Dims ints = Ints(i);
  if (ints.size() != 1) Fail("input ", i, " is not a scalar");
  return ok() ? ints[0] : 0;
}

std::optional<Shape> Call::SizesFrom(const std::string& attribute, int i) {
  if (Has(attribute)) return ir::ToShape(IntList(attribute));
  return HasInput(i) ? std::optional(Sizes(i)) : std::nullopt;
}

std::optional<Dims> Call::IntsFrom(const std::string& attribute, int i) {
  if (Has(attribute)) return IntList(attribute);
  return HasInput(i) ? std::optional(Ints(i)) : std::nullopt;
}

Attribute* Call::Given(const std::string& name) const {
  const auto found = std::ranges::find(*node_.mutable_attribute(), name, &Attribute::name);
  return found != node_.mutable_attribute()->end() ? scope_.Resolve(*found) : nullptr;
}

bool Call::Has(const std::string& name) const { return Given(name) != nullptr; }

Attribute* Call::Find(const std::string& name, int type) {
  read_.insert(name);
  Attribute* attribute = Given(name);
  if (attribute == nullptr || !attribute->has_type() || attribute->type() == type) return attribute;
  Fail("attribute ", name, " has the wrong type");
  return nullptr;
}

std::vector<std::string> Call::StringList(const std::string& name,
                                          const std::vector<std::string>& otherwise) {
  const Attribute* found = Find(name, kStrings);
  return found != nullptr ? std::vector(found->strings().begin(), found->strings().end())
                          : otherwise;
}

std::vector<Datum> Call::Body(const std::string& name, ir::Builder& body,
                              const std::vector<Datum>& inputs) {
  Attribute* found = Find(name, kGraph);
  if (found == nullptr) return {body.Fail(Invalid("attribute ", name, " is missing"))};
  return scope_.LowerBody(*found->mutable_g(), body, inputs);
}

int Call::BodyInputRank(const std::string& name, int i) {
  const Attribute* found = Find(name, kGraph);
  return found != nullptr && i < found->g().input_size()
             ? found->g().input(i).type().tensor_type().shape().dim_size()
             : 0;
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
  const absl::StatusOr<HostTensor> tensor = scope_.context().tensors.Read(*found->mutable_t());
  if (!tensor.ok()) builder_.Fail(tensor.status());
  return tensor.value_or(otherwise);
}

Datum Call::TensorConstant(const std::string& name) {
  const bool is_sparse = Has(name) && Given(name)->has_sparse_tensor();
  Attribute* found = Find(name, is_sparse ? kSparseTensor : kTensor);
  if (found == nullptr) return Fail("attribute ", name, " is missing");
  return is_sparse ? scope_.Constant(*found->mutable_sparse_tensor(), "the value")
                   : scope_.Constant(*found->mutable_t(), "the value");
}

HostTensor Call::ListAsTensor(const std::string& name, bool floats) {
  const auto [entry, added] =
      scope_.context().lists.try_emplace(Find(name, floats ? kFloats : kInts));
  if (added) {
    entry->second = floats ? HostTensor::OfDoubles(DType::kF32, FloatList(name))
                           : HostTensor::OfInts(DType::kI64, IntList(name));
  }
  return entry->second;
}

std::optional<double> Call::Seed(bool is_float) {
  if (!Has("seed")) return scope_.context().seed;
  return is_float ? Float("seed", 0) : static_cast<double>(Int("seed", 0));
}

DType Call::ElementType(const std::string& name, std::optional<DType> otherwise) {
  if (otherwise && Int(name, 0) == 0) return *otherwise;
  const absl::StatusOr<DType> dtype = ToDType(Int(name, 0));
  if (!dtype.ok()) builder_.Fail(dtype.status());
  return dtype.value_or(DType::kF32);
}

void Call::RefuseUnreadAttributes() const {
  for (const Attribute& attribute : node_.attribute()) {
    if (!read_.contains(attribute.name()) && Has(attribute.name()))
      Refuse("attribute ", Quote(attribute.name()), " is not supported");
  }
}

Dims AxisRange(int64_t first, int64_t last) {
  Dims axes(std::max<int64_t>(last - first, 0));
  std::iota(axes.begin(), axes.end(), first);
  return axes;
}

}  // namespace weft::onnx
