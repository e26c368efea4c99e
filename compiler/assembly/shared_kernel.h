// Writes one kernel that does the work of several. Numbers in which they differ become arguments,
// and where a block goes on differently, an argument chooses the way:
//
//     for (int k = 0; k < (arg0 * 64); ++k) a0 += p[k] * w[k];  // 64 in one, and 256 in another
//     const float v1 = a0 + bias[column];
//     if (arg1 == 0) {
//       t0[at] = v1;
//     } else {
//       t0[at] = max(v1, 0.0f);
//     }
//
// Each kernel was written with its own sizes known, so whatever was proved of them, such as that a
// vector is aligned, still holds. A number that all have stays in the source.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/types/span.h"
#include "weft/compiler/assembly/kernel_text.h"
#include "weft/program/kernel_table.h"

namespace weft::compiler {

struct OutlinedKernel {
  KernelText text;
  Outline outline;
};

struct SharedKernel {
  // How a launch of one of the kernels becomes a launch of this.
  struct Call {
    std::vector<int> tensors;  // Positions among its own. One that it does not use repeats another.
    std::vector<Blank> scalars;
  };

  KernelTableBuilder::Draft draft;
  std::vector<Call> calls;  // For each of the kernels.
  int lines = 0;
};

// `kernels` have the same stem, group size, first tensor, last parameters and frame. Gives nothing
// if there are several, and together they need arguments that a device might refuse.
std::optional<SharedKernel> ShareKernel(absl::Span<const OutlinedKernel* const> kernels);

}  // namespace weft::compiler
