// Records one call of a traced function, as one graph or, between breaks, several.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "weft/ir/builder.h"
#include "weft/support/status.h"
#include "weft/symbolic/atom.h"
#include "weft/tracer/constant_pool.h"
#include "weft/tracer/tensor.h"

namespace weft::tracer {

// "file.cc:12"
std::string ToString(Site site);

// Stands in a tensor's dims for one that has no value until the trace runs.
inline constexpr int64_t kUnknownDim = -1;

struct TensorState {
  DType dtype = DType::kF32;
  Dims dims;           // In the call that made it.
  Backend::Data data;  // Null while it is only recorded.
  absl::Status error;
  bool made_after_break = false;

  // Of a tensor that is an argument or a result of an op. Only that recording touches these.
  uint64_t recording = 0;
  uint64_t scope = 0;
  ir::Shape shape;
  std::optional<ir::NodeId> node;  // In the piece that is being recorded.
};

// A recorded graph, and what to run it on in this call.
struct Piece {
  ir::Graph graph;
  std::vector<Backend::Data> inputs;
  std::vector<Check> guards;  // What the graph relies on, and can be told before it runs.
};

// While one lives, it is the current recorder of its thread.
//
// The symbols of arguments and of what has been read have values in this call, and the trace may
// guard on them. Those that control ops bind are late: they have none until the piece has run.
class Recorder {
 public:
  // Runs what comes before a break.
  using RunPiece = std::function<absl::StatusOr<std::vector<Backend::Data>>(Piece, Site)>;

  // `constants`, if given, outlives it.
  explicit Recorder(RunPiece run, ConstantPool* constants = nullptr);
  Recorder(const Recorder&) = delete;
  Recorder& operator=(const Recorder&) = delete;
  ~Recorder();

  // Null outside a traced function.
  static Recorder* Current();

  static std::shared_ptr<TensorState> StateOf(Backend::Data data);
  static absl::StatusOr<Backend::Data> DataOf(const Tensor& tensor);
  static const Dims& DimsOf(const Tensor& tensor) { return tensor.state_->dims; }
  static int64_t ValueOf(const SymInt& number) { return number.value_; }
  static bool HasValue(const SymInt& number) { return number.has_value_; }
  // What a mistake outside a call gives, such as a division by zero.
  static SymInt InvalidInteger(int64_t stand_in = 0);
  static bool IsValid(const SymInt& number) { return number.expr_.valid() && number.has_value_; }
  static absl::Status CheckValid(const SymInt& number);
  static Tensor Failed(const absl::Status& status);

  // Arguments. Each dim of `shape` is a constant or a new symbol.
  Tensor AddTensor(const std::string& name, const Backend::Data& data, const ir::Shape& shape);
  SymInt AddInteger(const std::string& name, int64_t value);
  SymInt AddReadInteger(int64_t value);

  bool Owns(const TensorState& state) const { return state.recording == id_; }
  // Under what is known so far.
  Expr ExprOf(const SymInt& number) const;
  SymInt Integer(const Expr& e);
  // Empty if it depends on a late symbol.
  std::optional<int64_t> ValueOf(const Expr& e);
  // Whether `condition` holds in this call, which the trace then relies on. Empty if that depends
  // on a late symbol.
  std::optional<bool> Decide(const Condition& condition);
  // `condition` holds in this call, and the trace relies on that. It has no late symbol.
  void Guard(const Condition& condition,
             absl::string_view reason = "the function was traced for other sizes");

  // That of the innermost body.
  ir::Builder& builder() const { return *scopes_.back().builder; }
  // What `record` records goes to `body`. The tensors and integers that it makes end with it.
  void Within(ir::Builder& body, absl::FunctionRef<void()> record);
  ir::Value Use(const Tensor& tensor);
  Tensor Wrap(ir::Value value);
  // The builder's error, or else the first of its new checks that fails in this call.
  absl::Status VerifyChecks();

  // Runs what has been recorded, so that every live tensor has its elements.
  absl::Status Break(Site site);
  // Breaks, and runs a graph whose sizes are known only as it runs. Its results' dims are new
  // symbols, but for the constant ones.
  std::vector<Tensor> RunApart(const ir::Graph& graph, const std::vector<Tensor>& inputs,
                               Site site);
  bool has_broken() const { return breaks_ > 0; }
  absl::StatusOr<Piece> Finish(const std::vector<Tensor>& results);

  const absl::Status& status() const { return status_; }
  void Fail(const absl::Status& status) { status_.Update(status); }
  // Puts `origin` before the error's message, unless it is there.
  void Locate(const std::string& origin);

 private:
  struct Scope {
    uint64_t id;
    ir::Builder* builder;
  };

  // Null once the scope has ended.
  ir::Builder* BuilderOf(uint64_t scope) const;
  bool HasLateSymbols() const { return scopes_.size() > 1 || root_->graph().has_control(); }
  // The same without late symbols, if what is known allows that.
  std::optional<Expr> Early(const Expr& e) const;
  bool IsEarly(const Condition& condition) const;
  Tensor Own(TensorState state);
  ir::Value AddInput(const Backend::Data& data, const ir::Shape& shape);
  void DeclareInteger(const std::string& name, int64_t value);
  Piece TakePiece();

  const uint64_t id_;
  RunPiece run_;
  ConstantPool* constants_;
  Recorder* outer_;
  mutable absl::Status status_;
  Bindings values_;  // Of the symbols, in this call.
  int breaks_ = 0;
  std::vector<std::weak_ptr<TensorState>> owned_;

  // These are of the current piece.
  std::unique_ptr<ir::Builder> root_ = std::make_unique<ir::Builder>();
  std::vector<Scope> scopes_ = {{id_, root_.get()}};  // The function's, and then open bodies.
  std::vector<Check> guards_;
  std::vector<Backend::Data> inputs_;
  std::map<Backend::Data, ir::NodeId> foreign_;
  size_t verified_checks_ = 0;
};

}  // namespace weft::tracer
