// A small program for tests, with something in most fields.
#pragma once

#include "weft/program/program.h"

namespace weft {

inline Program SampleProgram() {
  using Role = StepList::Role;
  const Expr n = Expr::Symbol("n \xff");
  StepList list = {.inputs = {0},
                   .outputs = {{3, {CeilDiv(n, 2)}}},
                   .checks = {{Le(n, 8), "too long"}},
                   .index_extents = {n * n}};
  list.tensors = {{"x", Role::kInput, DType::kF32, n * 8},
                  {"w", Role::kWeight, DType::kU8, 3, SharedBytes::FromString("abc")},
                  {"t", Role::kActivation, DType::kF16, n * 2},
                  {"y", Role::kOutput, DType::kI64, CeilDiv(n, 2) * 8},
                  {"v", Role::kWeight, DType::kU8, 2, SharedBytes::FromString("de")}};
  list.steps = {{0, "t", {2, 0, 1}, {n - 1}, n, {"fault"}, n * 2, false},
                {0, "y", {3, 2, 4}, {}, 1, {}, 0, true}};
  list.plan = planner::PlanUnshared(ArenaBuffers(list));
  return {.target = "cpu",
          .inputs = {{"x", DType::kF32, {n, 2}}},
          .outputs = {{"y", DType::kI64, {CeilDiv(n, 2)}}},
          .kernels = {{"// function"}, {{"k", "source", 64, {0}, true}}},
          .regions = {{list}}};
}

}  // namespace weft
