#include <algorithm>
#include <map>
#include <utility>

#include "absl/strings/numbers.h"
#include "weft/ir/graph_access.h"
#include "weft/ir/op_kind.h"
#include "weft/ir/text.h"
#include "weft/support/scanner.h"
#include "weft/support/status.h"
#include "weft/symbolic/scan.h"
#include "weft/symbolic/text.h"
#include "weft/tensor/random.h"

namespace weft::ir {
namespace {

// A few characters can stand for a constant of any size.
constexpr int64_t kMaxConstantBytes = 128 << 20;

class Parser {
 public:
  Parser(Scanner& scanner, Graph graph, int64_t& constant_bytes_left)
      : scanner_(scanner), graph_(std::move(graph)), constant_bytes_left_(constant_bytes_left) {}

  absl::StatusOr<Graph> Parse() && {
    if (GraphAccess::Depth(graph_) > kMaxNesting)
      return scanner_.Error("bodies are nested too deeply");
    WEFT_RETURN_IF_ERROR(scanner_.Expect("func"));
    WEFT_RETURN_IF_ERROR(List("(", ")", [&] { return ScanInput(); }));
    WEFT_RETURN_IF_ERROR(scanner_.Expect("{"));
    while (!scanner_.Peek("return")) {
      WEFT_RETURN_IF_ERROR(scanner_.Consume("require") ? ScanRequire() : ScanNode());
    }
    WEFT_RETURN_IF_ERROR(List("return", "}", [&] { return ScanOutput(); }));
    WEFT_RETURN_IF_ERROR(Verify(graph_));
    return std::move(graph_);
  }

 private:
  absl::Status List(absl::string_view open, absl::string_view close,
                    absl::FunctionRef<absl::Status()> item) {
    WEFT_RETURN_IF_ERROR(scanner_.Expect(open));
    if (scanner_.Consume(close)) return absl::OkStatus();
    do {
      WEFT_RETURN_IF_ERROR(item());
    } while (scanner_.Consume(","));
    return scanner_.Expect(close);
  }

  absl::StatusOr<Shape> ScanExprs() {
    Shape list;
    const auto item = [&]() -> absl::Status {
      WEFT_ASSIGN_OR_RETURN(list.emplace_back(), ScanExpr(scanner_));
      return absl::OkStatus();
    };
    WEFT_RETURN_IF_ERROR(scanner_.Peek("[") ? List("[", "]", item) : item());
    return list;
  }

  absl::StatusOr<Type> ScanType() {
    const std::optional<DType> dtype = ParseDType(scanner_.Identifier().value_or(""));
    if (!dtype || !scanner_.Peek("[")) return scanner_.Error("expected a type such as f32[n, 4]");
    WEFT_ASSIGN_OR_RETURN(Shape shape, ScanExprs());
    return Type{*dtype, std::move(shape)};
  }

  // Numbers and names are apart: an input may be called "0".
  using ValueName = std::pair<bool, std::string>;

  absl::StatusOr<ValueName> ScanValueName() {
    WEFT_RETURN_IF_ERROR(scanner_.Expect("%"));
    if (const absl::string_view digits = scanner_.Digits(); !digits.empty()) {
      return ValueName(true, digits);
    }
    std::optional<std::string> name = scanner_.Name();
    if (!name) return scanner_.Error("expected a name");
    return ValueName(false, *std::move(name));
  }

  absl::StatusOr<NodeId> ScanOperand() {
    WEFT_ASSIGN_OR_RETURN(const ValueName name, ScanValueName());
    const auto found = values_.find(name);
    if (found == values_.end()) return scanner_.Error("%" + name.second + " is not defined");
    return found->second;
  }

  absl::Status Define(const ValueName& name, NodeId id) {
    if (values_.emplace(name, id).second) return absl::OkStatus();
    return scanner_.Error("%" + name.second + " is defined twice");
  }

  absl::Status ScanInput() {
    WEFT_ASSIGN_OR_RETURN(const ValueName name, ScanValueName());
    WEFT_RETURN_IF_ERROR(scanner_.Expect(":"));
    if (scanner_.Consume("symbol")) {
      WEFT_ASSIGN_OR_RETURN(const NodeId id, graph_.AddSymbolInput(name.second));
      return Define(name, id);
    }
    WEFT_ASSIGN_OR_RETURN(const Type type, ScanType());
    WEFT_ASSIGN_OR_RETURN(const NodeId id, graph_.AddInput(name.second, type));
    return Define(name, id);
  }

  absl::Status ScanRequire() {
    WEFT_ASSIGN_OR_RETURN(const Condition condition, ScanCondition(scanner_));
    std::optional<std::string> message = scanner_.Quoted();
    if (!message) return scanner_.Error("expected a message in quotes");
    return graph_.Require(condition, [&] { return *message; });
  }

  absl::StatusOr<HostTensor> ScanValues(const Type& type) {
    const std::optional<Dims> dims = StaticDims(type.shape);
    if (!dims) return scanner_.Error("a constant needs a static shape");
    WEFT_ASSIGN_OR_RETURN(const int64_t bytes, ByteSize(type.dtype, *dims));
    if (bytes > constant_bytes_left_)
      return scanner_.Error(
          absl::StrCat("the constants take more than ", kMaxConstantBytes, " bytes"));
    constant_bytes_left_ -= bytes;
    if (scanner_.Consume("random")) return RandomTensor(type.dtype, *dims, graph_.size());
    WEFT_ASSIGN_OR_RETURN(HostTensor tensor, HostTensor::Zeros(type.dtype, *dims));
    int64_t count = 0;
    WEFT_RETURN_IF_ERROR(List("[", "]", [&] {
      const absl::string_view word = scanner_.Word();
      int64_t whole = 0;
      double real = 0;
      if (count >= tensor.size()) return scanner_.Error("too many values");
      if (IsFloat(type.dtype) && absl::SimpleAtod(word, &real)) {
        tensor.SetDouble(count++, real);
      } else if (absl::SimpleAtoi(word, &whole)) {
        tensor.SetInt(count++, whole);
      } else {
        return scanner_.Error("expected a number");
      }
      return absl::OkStatus();
    }));
    if (count != 1 && count != tensor.size()) return scanner_.Error("too few values");
    for (int64_t i = count; i < tensor.size(); ++i) tensor.SetFrom(i, tensor, 0);
    return tensor;
  }

  absl::Status ScanArguments(Node& node) {
    if (scanner_.Peek("(")) {
      WEFT_RETURN_IF_ERROR(List("(", ")", [&]() -> absl::Status {
        WEFT_ASSIGN_OR_RETURN(node.operands.emplace_back(), ScanOperand());
        return absl::OkStatus();
      }));
    }
    if (!scanner_.Peek("{")) return absl::OkStatus();
    return List("{", "}", [&]() -> absl::Status {
      const std::optional<std::string> key = scanner_.Identifier();
      if (!key) return scanner_.Error("expected an attribute");
      WEFT_RETURN_IF_ERROR(scanner_.Expect("="));
      WEFT_ASSIGN_OR_RETURN(node.attrs[*key], ScanExprs());
      return absl::OkStatus();
    });
  }

  absl::Status ScanControl(Node& node) {
    if (scanner_.Consume("binds")) {
      WEFT_RETURN_IF_ERROR(List("[", "]", [&] {
        const std::optional<std::string> name = scanner_.Name();
        node.binds.push_back(name.value_or(""));
        return name ? absl::OkStatus() : scanner_.Error("expected a name");
      }));
    }
    while (scanner_.Peek("func")) {
      Graph nested = GraphAccess::Nested(graph_);
      for (const std::string& counter : node.binds) GraphAccess::DeclareCounter(nested, counter);
      WEFT_ASSIGN_OR_RETURN(Graph body,
                            Parser(scanner_, std::move(nested), constant_bytes_left_).Parse());
      node.bodies.push_back(std::make_shared<Graph>(std::move(body)));
    }
    return absl::OkStatus();
  }

  absl::Status ScanNode() {
    WEFT_ASSIGN_OR_RETURN(const ValueName name, ScanValueName());
    const int line = scanner_.line();
    Node node = {.name = name.second};
    const bool typed = scanner_.Consume(":");
    if (typed) {
      WEFT_ASSIGN_OR_RETURN(node.type, ScanType());
    }
    WEFT_RETURN_IF_ERROR(scanner_.Expect("="));
    const std::optional<Op> op = ParseOp(scanner_.Identifier().value_or(""));
    if (!op || op == Op::kInput) return scanner_.Error("unknown op");
    if (!typed && (KindOf(*op) == OpKind::kSource || op == Op::kCast || op == Op::kBitcast ||
                   op == Op::kResult)) {
      return Invalid("line ", line, ": ", Name(*op), " needs a type");
    }
    node.op = *op;
    if (op == Op::kConst) {
      WEFT_ASSIGN_OR_RETURN(node.value, ScanValues(node.type));
    }
    WEFT_RETURN_IF_ERROR(ScanArguments(node));
    WEFT_RETURN_IF_ERROR(ScanControl(node));
    WEFT_ASSIGN_OR_RETURN(const NodeId id, Annotate(graph_.Add(node), "line ", line));
    if (typed && !Agree(node.type, graph_[id].type)) {
      return Invalid("line ", line, ": the type is ", ToString(graph_[id].type), ", not ",
                     ToString(node.type));
    }
    return Define(name, id);
  }

  bool Agree(const Type& a, const Type& b) const {
    return a.dtype == b.dtype && std::ranges::equal(a.shape, b.shape, [&](auto& x, auto& y) {
             return graph_.facts().Proves(Eq(x, y));
           });
  }

  absl::Status ScanOutput() {
    const std::optional<std::string> name = scanner_.Name();
    if (name) WEFT_RETURN_IF_ERROR(scanner_.Expect("="));
    WEFT_ASSIGN_OR_RETURN(const NodeId id, ScanOperand());
    graph_.AddOutput(name.value_or(absl::StrCat("output", graph_.outputs().size())), id);
    return absl::OkStatus();
  }

  Scanner& scanner_;
  Graph graph_;
  int64_t& constant_bytes_left_;
  std::map<ValueName, NodeId> values_;
};

}  // namespace

absl::StatusOr<Graph> ParseGraph(absl::string_view text) {
  Scanner scanner(text);
  int64_t constant_bytes_left = kMaxConstantBytes;
  WEFT_ASSIGN_OR_RETURN(Graph graph, Parser(scanner, Graph(), constant_bytes_left).Parse());
  if (!scanner.AtEnd()) return scanner.Error("unexpected text");
  return graph;
}

}  // namespace weft::ir
