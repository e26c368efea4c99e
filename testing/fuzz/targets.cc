#include "weft/testing/fuzz/targets.h"

#include <cstdlib>
#include <cstring>
#include <iostream>

#include "weft/compiler/pipeline.h"
#include "weft/importer/importer.h"
#include "weft/ir/text.h"
#include "weft/planner/csv.h"
#include "weft/planner/packer.h"
#include "weft/planner/validator.h"
#include "weft/program/file.h"
#include "weft/program/memory_report.h"
#include "weft/program/preamble.h"
#include "weft/runtime/geometry.h"
#include "weft/support/checksum.h"
#include "weft/support/status.h"
#include "weft/symbolic/text.h"
#include "weft/tensor/npy.h"
#include "weft/testing/fuzz/onnx_models.h"
#include "weft/testing/random_graph.h"

namespace weft::fuzz {
namespace {

using Seeds = std::vector<std::string>;

void Insist(const absl::Status& status) {
  if (status.ok()) return;
  std::cerr << status << "\n";
  std::abort();
}

// Compiles one graph in `one_in`. The bytes pick which, and the options.
absl::Status CompileSome(const ir::Graph& graph, const std::string& bytes, uint64_t one_in) {
  const uint64_t hash = Checksum({bytes});
  if (hash % one_in != 0) return absl::OkStatus();
  WEFT_ASSIGN_OR_RETURN(
      const std::string file,
      CompileToBytes(graph, {.target = BuiltInProfileNames()[hash % 4], .fp16 = hash % 3 == 0}));
  Insist(ParseProgram({file, nullptr}).status());
  return absl::OkStatus();
}

template <uint64_t kOneIn>
absl::Status RunOnnx(const std::string& bytes) {
  WEFT_ASSIGN_OR_RETURN(const ir::Graph graph, ImportOnnx(bytes));
  return CompileSome(graph, bytes, kOneIn);
}

template <uint64_t kOneIn>
absl::Status RunIr(const std::string& bytes) {
  WEFT_ASSIGN_OR_RETURN(const ir::Graph graph, ir::ParseGraph(bytes));
  ToString(graph, 16);
  return CompileSome(graph, bytes, kOneIn);
}

std::vector<ir::Graph> SmallGraphs() {
  std::vector<ir::Graph> graphs;
  for (int seed = 0; seed < 60; ++seed) {
    ir::Graph graph = RandomGraph(seed, 2, /*control=*/seed % 2 == 0).value();
    if (ToString(graph).size() < 3000) graphs.push_back(std::move(graph));
  }
  return graphs;
}

Seeds IrSeeds() {
  Seeds seeds;
  for (const ir::Graph& graph : SmallGraphs()) seeds.push_back(ToString(graph));
  return seeds;
}

// With the checksum put right, since that only guards against accidents.
absl::Status RunWeft(const std::string& bytes) {
  std::string file = bytes;
  if (file.size() >= sizeof(format::Preamble)) {
    const uint64_t checksum =
        Checksum({absl::string_view(file).substr(offsetof(format::Preamble, file_size))});
    std::memcpy(file.data() + offsetof(format::Preamble, checksum), &checksum, sizeof(checksum));
  }
  WEFT_ASSIGN_OR_RETURN(const Program program, ParseProgram({file, nullptr}));
  Bindings dims;
  for (const std::string& name : DimNames(program)) dims[name] = 3;
  for (const auto& [part, fallback] : program.regions) {
    WEFT_ASSIGN_OR_RETURN(const GeometrySolver solver, GeometrySolver::Create(part));
    solver.Solve(part, dims, 1 << 20).IgnoreError();
  }
  return ReportMemory(program, dims).status();
}

Seeds WeftSeeds() {
  Seeds seeds;
  for (const ir::Graph& graph : SmallGraphs()) {
    Program program = Compile(graph, {seeds.size() % 2 == 0 ? "cpu" : "mali"}).value();
    // Only the driver reads kernels, and they are most of a file.
    for (std::string& function : program.kernels.functions) function.clear();
    for (KernelTable::Kernel& kernel : program.kernels.kernels) kernel.source.clear();
    seeds.push_back(SerializeProgram(program).value());
  }
  return seeds;
}

absl::Status RunNpy(const std::string& bytes) {
  WEFT_ASSIGN_OR_RETURN(const HostTensor tensor, ParseNpy({bytes, nullptr}));
  return Convert(tensor, DType::kF32).status();
}

Seeds NpySeeds() {
  const auto file = [](char version, const std::string& header, size_t bytes) {
    const std::string prefix = {version, 0, static_cast<char>(header.size()), 0, 0, 0};
    return "\x93NUMPY" + prefix.substr(0, version == 1 ? 4 : 6) + header + std::string(bytes, 1);
  };
  return {file(1, "{'descr': '<f4', 'fortran_order': False, 'shape': (2, 3), }", 24),
          file(2, "{'descr': '>i2', 'fortran_order': True, 'shape': (2L, 1, 2), }", 8),
          file(3, "{'descr': '|b1', 'fortran_order': False, 'shape': (), }", 1)};
}

// Printing and simplifying keep the value.
absl::Status RunExpr(const std::string& bytes) {
  ParseCondition(bytes).IgnoreError();
  WEFT_ASSIGN_OR_RETURN(const Expr e, ParseExpr(bytes));
  const absl::StatusOr<Expr> again = ParseExpr(ToString(e));
  Insist(Annotate(again.status(), ToString(e)));
  std::set<std::string> symbols;
  e.CollectSymbols(symbols);
  Facts facts;
  Bindings values;
  for (const std::string& symbol : symbols) {
    facts.Assume(Ge(Expr::Symbol(symbol), 1));
    values.emplace(symbol, 1 + (bytes.size() + values.size()) % 7);
  }
  WEFT_ASSIGN_OR_RETURN(const int64_t value, Evaluate(e, values));
  for (const Expr& same : {*again, facts.Simplify(e)}) {
    if (Evaluate(same, values).value_or(value) != value || !facts.Bounds(e).Contains(value))
      Insist(Invalid(ToString(e), " is not ", ToString(same), ", or is out of its bounds"));
  }
  return absl::OkStatus();
}

Seeds ExprSeeds() {
  return {"(b*s*768)//(b*s*64)", "min(n, 512) - max(m % 3, -2)", "bcast(\"a b\", (h + 1)//2)",
          "(9223372036854775807 - n)//-4"};
}

absl::Status RunCsv(const std::string& bytes) {
  WEFT_ASSIGN_OR_RETURN(const planner::Table table, planner::ParseCsv(bytes));
  WEFT_ASSIGN_OR_RETURN(const planner::Placement placement,
                        planner::Pack(table.buffers, {.time_limit = std::chrono::milliseconds(1),
                                                      .constraints = table.constraints}));
  // Buffers may share the bytes of each other's gaps.
  if (std::ranges::all_of(table.constraints, [](const auto& c) { return c.gaps.empty(); }))
    Insist(ValidatePlacement(table.buffers, {}, placement));
  Insist(planner::ParseCsv(FormatCsv(table, placement.offsets)).status());
  return absl::OkStatus();
}

Seeds CsvSeeds() {
  return {
      "id,lower,upper,size\na,0,2,8\nb,1,3,4\nc,2,4,8\n",
      "id,lower,upper,size,gaps,offset,note\na,0,9,8,2-4 5-7@0:4,,\"x\ny\"\nb,2,4,4,,16,\n",
      "\xef\xbb\xbfSize;\"id\";lower;upper;alignment\r\n5;\"a;\"\"b\";0;9;4\r\n\r\n7; c ;1;2;1"};
}

absl::Status RunTuning(const std::string& bytes) {
  static const auto* const kGraph = new ir::Graph(ir::ParseGraph(R"(
    func(%x: f32[n, 8]) {
      %w: f32[8, 8] = const random
      %y = matmul(%x, %w)
      return %y
    })")
                                                      .value());
  WEFT_ASSIGN_OR_RETURN(const Tuning tuning, ParseTuning(bytes));
  Insist(ParseTuning(ToString(tuning)).status());
  return Compile(*kGraph, {.target = tuning.target, .tuning = bytes}).status();
}

Seeds TuningSeeds() {
  return {
      "weft-tuning 1 cpu\nmatmul f32[?, 8] f32[8, 8]: tile_rows=4 tile_vectors=3 block_kib=64\n",
      "weft-tuning 1 gpu # note\n*: work_group_size=128 shared_depth=8 shared_rows=4 window_tile=2 "
      "elements_per_item=9\n"};
}

}  // namespace

const std::map<std::string, Target>& Targets() {
  static const auto* const kTargets =
      new std::map<std::string, Target>{{"csv", {RunCsv, CsvSeeds}},
                                        {"expr", {RunExpr, ExprSeeds}},
                                        {"ir", {RunIr<1>, IrSeeds, nullptr, RunIr<7>}},
                                        {"npy", {RunNpy, NpySeeds}},
                                        {"onnx", {RunOnnx<1>, OnnxSeeds, MutateOnnx, RunOnnx<7>}},
                                        {"tuning", {RunTuning, TuningSeeds}},
                                        {"weft", {RunWeft, WeftSeeds}}};
  return *kTargets;
}

}  // namespace weft::fuzz
