// One ONNX node, as its lowering sees it.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "weft/importer/datum.h"
#include "weft/ir/builder.h"
#include "weft/support/status.h"

namespace weft::onnx {

class Attribute;
class Node;
class Scope;
struct Results;

using ir::Op;
using ir::Shape;
using ir::Value;

// Like the builder, this keeps the first error and returns placeholders from then on. A lowering
// checks `ok()` before it indexes into anything that it was given.
class Call {
 public:
  // An input that the node omits is empty.
  Call(Scope& scope, Node& node, std::vector<Datum> inputs);

  ir::Builder& builder() const { return builder_; }
  const Facts& facts() const { return builder_.facts(); }
  int64_t opset() const;
  bool ok() const { return builder_.ok(); }
  template <typename... Parts>
  Value Fail(const Parts&... parts) const {
    return builder_.Fail(Invalid(parts...));
  }
  template <typename... Parts>
  Value Refuse(const Parts&... parts) const {
    return builder_.Fail(Unsupported(parts...));
  }

  int input_count() const { return static_cast<int>(inputs_.size()); }
  int output_count() const;
  bool HasOutput(int i) const;
  bool HasInput(int i) const { return i < std::ssize(inputs_) && !inputs_[i].empty(); }
  const Datum& datum(int i) const;
  Value operator[](int i) const;
  // At least one.
  std::vector<Value> Inputs() const;

  // Lowers the node as if it were an `op` with these inputs.
  Results As(const std::string& op, std::vector<Datum> inputs);
  // Settles a condition that decides structure, such as a rank, and from here on requires that. The
  // example inputs decide, if there are any.
  bool Decide(const Condition& condition, bool usually, absl::string_view why) const;

  // The elements of an input as expressions, which a run may have to wait for the device to learn.
  Shape Sizes(int i) const;
  Expr Size(int i) const;
  // Those of an input that decides structure, and so must be known at compile time.
  Dims Ints(int i) const;
  int64_t OneInt(int i) const;
  std::optional<HostTensor> Constant(int i) const;
  // Input `i` or, if it is a constant of packed integers, one with a byte for each.
  Value Whole(int i) const;
  // For what older opsets give as an attribute, and newer ones as input `i`.
  std::optional<Shape> SizesFrom(const std::string& attribute, int i);
  std::optional<Dims> IntsFrom(const std::string& attribute, int i);

  bool Has(const std::string& name) const;
  int64_t Int(const std::string& name, int64_t otherwise);
  double Float(const std::string& name, double otherwise);
  std::string String(const std::string& name, const std::string& otherwise);
  Dims IntList(const std::string& name, const Dims& otherwise = {});
  std::vector<double> FloatList(const std::string& name);
  HostTensor Tensor(const std::string& name, const HostTensor& otherwise = {});
  // The tensor or the sparse one in an attribute.
  Datum TensorConstant(const std::string& name);
  // A list of floats, or else of integers, as a vector. All calls of a function share it.
  HostTensor ListAsTensor(const std::string& name, bool floats);
  // The node's seed, or else the import's.
  std::optional<double> Seed(bool is_float);
  std::vector<std::string> StringList(const std::string& name,
                                      const std::vector<std::string>& otherwise);
  DType ElementType(const std::string& name, std::optional<DType> otherwise = std::nullopt);
  // Lowers the graph in an attribute with `body`, which is this builder or one within it.
  std::vector<Datum> Body(const std::string& name, ir::Builder& body,
                          const std::vector<Datum>& inputs = {});
  // The rank that such a graph declares for an input, or 0.
  int BodyInputRank(const std::string& name, int i);
  // For an attribute that cannot change the result.
  void Ignore(const std::string& name) { read_.insert(name); }
  // For those that are supported only at their defaults, which ONNX Runtime writes out.
  void RefuseIfSet(const std::string& name, int64_t unset = 0);
  void RefuseInputsFrom(int first) const;
  // An attribute that no lowering read might have changed the result, so it is an error.
  void RefuseUnreadAttributes() const;

 private:
  Attribute* Find(const std::string& name, int type);
  Attribute* Given(const std::string& name) const;

  Scope& scope_;
  ir::Builder& builder_;
  Node& node_;
  std::vector<Datum> inputs_;

  std::set<std::string> read_;
};

// The node's outputs, of which a lowering may leave out the last ones.
struct Results {
  // NOLINTBEGIN(google-explicit-constructor): most lowerings return one value.
  Results(Value value) : values{value} {}
  Results(Datum datum) : values{std::move(datum)} {}
  Results(const std::vector<Value>& list) : values(list.begin(), list.end()) {}
  Results(std::vector<Datum> list) : values(std::move(list)) {}
  // NOLINTEND(google-explicit-constructor)

  // The first, which is a tensor.
  Value first() const { return *values[0].tensor; }

  std::vector<Datum> values;
};

// By op type, after its domain and a dot unless that is ONNX's own.
using Lowerings = std::map<std::string, std::function<Results(Call&)>>;

// One table for each file in ops/.
Lowerings MathLowerings();
Lowerings ActivationLowerings();
Lowerings ShapeLowerings();
Lowerings IndexingLowerings();
Lowerings ReductionLowerings();
Lowerings NormalizationLowerings();
Lowerings WindowLowerings();
Lowerings ConvolutionLowerings();
Lowerings ResizeLowerings();
Lowerings ScatterLowerings();
Lowerings SelectionLowerings();
Lowerings SamplingLowerings();
Lowerings EinsumLowerings();
Lowerings NgramLowerings();
Lowerings BranchLowerings();
Lowerings LoopLowerings();
Lowerings SequenceLowerings();
Lowerings DeterminantLowerings();
Lowerings ExpertLowerings();
Lowerings BlockQuantisationLowerings();
Lowerings QuantisedLayerLowerings();
Lowerings GroupQueryAttentionLowerings();
Lowerings ExperimentalLowerings();
Lowerings RecurrentLowerings();
Lowerings AttentionLowerings();
Lowerings ContribAttentionLowerings();
Lowerings ContribLayerLowerings();
Lowerings QuantisationLowerings();
Lowerings LossLowerings();
Lowerings RandomLowerings();
Lowerings SignalLowerings();

// Those of all the files.
const Lowerings& AllLowerings();

// The square root of an integer, rounded down, in the same dtype. It is 0 for a negative one.
Value WholeRoot(Value x);

// An activation by the name of its op, in any case, for ops that have one as an attribute.
// `parameter(0, usual)` gives its alpha, and `parameter(1, usual)` its beta, if it has them.
using Activation = std::function<Value(Value)>;
Activation FindActivation(const Call& call, const std::string& name,
                          absl::FunctionRef<double(int which, double usual)> parameter);

// Convolves by the node's attributes.
Value Convolve(Call& call, Value x, Value weights);

// first, first + 1, ..., last - 1
Dims AxisRange(int64_t first, int64_t last);

}  // namespace weft::onnx
