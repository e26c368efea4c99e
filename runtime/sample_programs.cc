#include "weft/runtime/sample_programs.h"

#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "weft/planner/planner.h"
#include "weft/runtime/diagnostics.h"
#include "weft/runtime/loaded_program.h"
#include "weft/support/status.h"

namespace weft {
namespace {

using Role = StepList::Role;

constexpr const char* kLookup = R"((
    __global float* y, uint y_at, __global const long* ids, uint ids_at,
    __global const float* scale, uint scale_at, __global const float* table, uint table_at,
    int items, __global int* status, int first_fault) {
  const size_t i = get_global_id(1) * get_global_size(0) + get_global_id(0);
  if (i >= (size_t)items) return;
  const long id = ids[ids_at + i];
  if (id < 0 || id >= 3) atomic_min(status, first_fault);
  else y[y_at + i] = table[table_at + id] * scale[scale_at + i];
}
)";

constexpr const char* kAdd = R"((
    __global float* y, uint y_at, __global const float* x, uint x_at,
    __global const float* w, uint w_at, int period, int items) {
  const size_t i = get_global_id(1) * get_global_size(0) + get_global_id(0);
  if (i < (size_t)items) y[y_at + i] = x[x_at + i] + w[w_at + i % period];
}
)";

StepList::Tensor Weight(const std::string& name, const Dims& values) {
  const HostTensor floats = HostTensor::OfInts(DType::kF32, values);
  return {name, Role::kWeight, DType::kF32, 4 * floats.size(), floats.shared_bytes()};
}

// Gives `program` the one kernel and the one region.
Program Finish(Program program, const char* kernel, StepList list) {
  KernelTableBuilder kernels;
  kernels.Add({"sample", kernel, /*work_group_size=*/4});
  program.kernels = std::move(kernels).Finish();
  planner::Problem problem = {ArenaBuffers(list)};
  list.plan = planner::MakePlan(problem).value();
  program.regions = {{std::move(list)}};
  return program;
}

}  // namespace

Program LookupProgram() {
  const Expr n = Expr::Symbol("n");
  return Finish({.inputs = {{"ids", DType::kI64, {n}}, {"scale", DType::kF32, {n}}},
                 .outputs = {{"y", DType::kF32, {n}}}},
                kLookup,
                {.inputs = {0, 1},
                 .outputs = {{2, {n}}},
                 .tensors = {{"ids", Role::kInput, DType::kI64, 8 * n},
                             {"scale", Role::kInput, DType::kF32, 4 * n},
                             {"y", Role::kOutput, DType::kF32, 4 * n},
                             Weight("table", {10, 20, 30})},
                 .steps = {{0, "y", {2, 0, 1, 3}, {}, n, {"an index is out of range"}}}});
}

Program ChainProgram(int steps) {
  constexpr int64_t kWeights = 4096;
  const Expr n = Expr::Symbol("n");
  StepList list = {.inputs = {0},
                   .outputs = {{2 * steps, {n, 64}}},
                   .index_extents = {64 * n},
                   .tensors = {{"x", Role::kInput, DType::kF32, 256 * n}}};
  for (int k = 1; k <= steps; ++k) {
    const std::string name = absl::StrCat("t", k);
    list.tensors.push_back(Weight("w" + name, Dims(kWeights, k)));
    list.tensors.push_back(
        {name, k < steps ? Role::kActivation : Role::kOutput, DType::kF32, 256 * n});
    list.steps.push_back({0, name, {2 * k, 2 * k - 2, 2 * k - 1}, {kWeights}, 64 * n});
  }
  return Finish({.inputs = {{"x", DType::kF32, {n, 64}}}, .outputs = {{"y", DType::kF32, {n, 64}}}},
                kAdd, std::move(list));
}

Program LoopProgram() {
  using Kind = Instruction::Kind;
  const Expr trips = Expr::Symbol("trips");
  Program program = ChainProgram(1);
  program.inputs.push_back({"trips", DType::kI64, {}, /*is_symbol=*/true});
  program.control = {
      .checks = {{Ge(trips, 0), "trips is negative"}},
      .slots = 2,
      .instructions = {{.kind = Kind::kJump, .values = {trips}, .target = 4},
                       {.kind = Kind::kRun, .inputs = {0}, .outputs = {0}},
                       {.kind = Kind::kSet, .symbols = {"trips"}, .values = {trips - 1}},
                       {.kind = Kind::kJump, .values = {0}, .target = 0},
                       {.kind = Kind::kReturn, .inputs = {0}}}};
  return program;
}

absl::StatusOr<Session> StartSample(Program program,
                                    const std::shared_ptr<opencl::Device>& device) {
  WEFT_ASSIGN_OR_RETURN(auto model, LoadedProgram::Load(device, std::move(program)));
  return CreateSession(std::move(model), {.poison = true});
}

}  // namespace weft
