// A compiled model: kernels, the steps that launch them, weights and a memory plan. It is plain
// data, and needs no device.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "weft/planner/plan.h"
#include "weft/program/control.h"
#include "weft/support/shared_bytes.h"
#include "weft/symbolic/signature.h"
#include "weft/tensor/dtype.h"

namespace weft {

struct Program {
  // Of every tensor's offset on the device, in bytes.
  static constexpr int64_t kAlignment = 64;
  // Of the elements that a kernel indexes. It leaves room to round an extent up to a tile.
  static constexpr int64_t kMaxIndex = INT32_MAX - (1 << 20);

  enum class Role : uint8_t { kInput, kOutput, kWeight, kActivation };

  // Given to the build on a device that has half arithmetic.
  static constexpr const char* kHalfArithmeticOption = "-DHALF_ARITHMETIC";

  // In the order of texture::Scope.
  enum class Scope : uint8_t { kBuffer, kTexture, kTextureNhwc, kTextureWeight };

  // A range of device memory, or a 2-D image of RGBA texels.
  struct Tensor {
    std::string name;
    Role role = Role::kActivation;
    DType dtype = DType::kF32;
    Expr size;         // In bytes.
    SharedBytes data;  // Of a weight.
    Scope scope = Scope::kBuffer;
    Expr height;  // Of a texture.
    Expr width;
    int image = -1;               // The allocation of a texture that is an activation.
    std::string why_not_texture;  // Empty if the program uses none.

    bool is_texture() const { return scope != Scope::kBuffer; }
    bool is_port() const { return role == Role::kInput || role == Role::kOutput; }
  };

  // Memory that textures with disjoint lives share. Its sides are at least theirs.
  struct Image {
    DType dtype = DType::kF32;
    Expr height;
    Expr width;
  };

  // An input or output, which is dense and row-major. Several may name one tensor.
  struct Port {
    std::string name;
    std::vector<Expr> shape;  // An input's dims are symbols, or expressions over earlier ones.
    int tensor = 0;
    bool is_symbol = false;  // An int64 scalar input, which is the value of the symbol `name`.
  };

  // A kernel's arguments are, in order: an image, or a buffer and a `uint` offset in elements, for
  // each of the step's tensors; an `int` for each scalar; a `long` for each wide one; the `int`
  // number of work-items; and, if the step has faults, a `__global int*` status and the `int`
  // number of its first fault. Work-items are numbered across a 2-D range, and those past the count
  // do nothing.
  struct Kernel {
    std::string name;
    std::string source;
    int work_group_size = 1;
  };

  struct Step {
    int kernel = 0;
    std::string label;         // The name of what it computes.
    std::vector<int> tensors;  // It writes the first.
    std::vector<Expr> scalars;
    Expr work_items;
    // What it may find wrong with the data. It lowers the status to the number of the fault.
    std::vector<std::string> faults;
    Expr flops;
    bool is_copy = false;            // It only stores a tensor again, in another order or place.
    std::vector<Expr> wide_scalars;  // Values of tensors, which unlike indices may take 64 bits.
    std::string tuning_key;          // What a tuning calls its kernel. A file does not keep this.
  };

  std::string target;  // The name of the profile.
  bool needs_fp64 = false;
  int flush_interval = 0;  // Launches between flushes of the queue, or 0 for none.
  std::vector<Port> inputs;
  std::vector<Port> outputs;
  std::vector<Check> checks;
  // Element counts that kernels index with an `int`.
  std::vector<Expr> index_extents;
  std::vector<Tensor> tensors;
  std::string prelude;  // The functions that kernels share.
  std::vector<Kernel> kernels;
  std::vector<Step> steps;
  planner::Plan plan;  // For ArenaBuffers.
  std::vector<Image> images;
  // If there are textures: the same model on buffers alone, for where an image would not fit.
  std::vector<Program> fallback;

  // A program with control has no steps of its own. Its inputs start in the first slots. A region
  // has no control, and uses any symbol that has a value when it runs.
  std::vector<Instruction> control;
  int slots = 0;
  std::vector<Program> regions;
};

// Checks that every index refers to something, and that sizes agree.
absl::Status Validate(const Program& program);

// The programs that have its steps: its regions, or else itself.
absl::Span<const Program> PartsOf(const Program& program);

// The OpenCL C of all kernels.
std::string SourceOf(const Program& program);

// The names of the symbols that the inputs bind, in the order that they appear.
std::vector<std::string> DimNames(const Program& program);
// Fails unless `dims` gives exactly those, and the program's checks hold.
absl::Status CheckDims(const Program& program, const Bindings& dims);

// The tensors as the planner sees them, each living from the first step that touches it to the
// last. Textures have scope 1.
std::vector<planner::Buffer> TensorBuffers(const Program& program);
// Those of them that are activations in buffers.
std::vector<planner::Buffer> ArenaBuffers(const Program& program);
// Those of them with `role`.
std::vector<planner::Buffer> TensorBuffers(const Program& program, Program::Role role);

}  // namespace weft
