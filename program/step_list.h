// A straight run of kernel launches, with their tensors and a memory plan for every shape.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "weft/planner/plan.h"
#include "weft/support/shared_bytes.h"
#include "weft/symbolic/signature.h"
#include "weft/tensor/dtype.h"

namespace weft {

struct StepList {
  enum class Role : uint8_t { kInput, kOutput, kWeight, kActivation };

  // In the order of texture::Scope.
  enum class Scope : uint8_t { kBuffer, kTexture, kTextureNhwc, kTextureWeight, kTextureFolded };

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
    std::string why_not_texture;  // Empty if the list uses none.

    // Of a weight that has no data: which output of the program's setup it is.
    std::optional<int> computed;

    bool is_texture() const { return scope != Scope::kBuffer; }
    bool is_port() const { return role == Role::kInput || role == Role::kOutput; }
  };

  // Memory that textures with disjoint lives share. Its sides are at least theirs.
  struct Image {
    DType dtype = DType::kF32;
    Expr height;
    Expr width;
  };

  // It is dense and row-major. Several may name one tensor, which may be an input or a weight.
  struct Output {
    int tensor = 0;
    std::vector<Expr> shape;
  };

  // A node of the model, as its author named it.
  struct Node {
    std::string name;
    std::string op;

    bool operator==(const Node&) const = default;
  };

  // One launch.
  struct Step {
    int kernel = 0;            // In the program's table.
    std::string label;         // The name of what it computes.
    std::vector<int> tensors;  // It writes the first.
    std::vector<Expr> scalars;
    Expr work_items;
    // What it may find wrong with the data. It lowers the status to the number of the fault.
    std::vector<std::string> faults;
    Expr flops;
    bool is_copy = false;            // It only stores a tensor again, in another order or place.
    std::vector<Expr> wide_scalars;  // Values of tensors, which unlike indices may take 64 bits.
    // A run of steps that have this is launched that many times over, with the number of the band
    // as an argument. Work-items and flops are those of one launch.
    std::optional<Expr> bands;
    bool starts_bands = false;  // It is the first of such a run.
    std::string tuning_key;     // What a tuning calls its kernel. A file does not keep this.
    std::vector<Node> nodes;    // Those that it does work for. The one that shapes it is first.
  };

  std::vector<int> inputs;  // Tensors, each dense and row-major.
  std::vector<Output> outputs;
  std::vector<Check> checks;
  // Element counts that kernels index with an `int`.
  std::vector<Expr> index_extents;
  std::vector<Tensor> tensors;
  std::vector<Step> steps;
  planner::Plan plan;  // For ArenaBuffers.
  std::vector<Image> images;
};

// Checks that every index refers to something, with that many kernels, and that sizes agree.
absl::Status Validate(const StepList& list, size_t kernels);

// The step after the run of bands that starts at `first`, or after `first` if it has no bands.
size_t EndOfRun(const StepList& list, size_t first);

// The tensors as the planner sees them, each living from the first run that touches it to the
// last. Textures have scope 1.
std::vector<planner::Buffer> TensorBuffers(const StepList& list);
// Those of them that are activations in buffers.
std::vector<planner::Buffer> ArenaBuffers(const StepList& list);
// Those of them with `role`.
std::vector<planner::Buffer> TensorBuffers(const StepList& list, StepList::Role role);

}  // namespace weft
