// The sum of a tile over weights in words (rewrites/word_weights.h). The scale of a block is
// applied once, to the block's sum. With activations in bytes, that sum is of integers:
//
//     for (int b = 0; b < blocks; ++b) {
//       int8 sum = -zero[b] * x_sum[b];
//       for (each word w of the block) {
//         sum = dot_bytes(sum, w & 0x0f0f0f0f, x[even steps]);
//         sum = dot_bytes(sum, (w >> 4) & 0x0f0f0f0f, x[odd steps]);
//       }
//       a += convert_float8(sum) * scale[b] * x_scale[b];
//     }
#pragma once

#include <vector>

#include "weft/compiler/schedules/product/product.h"

namespace weft::compiler {

// For a product whose weights are in words: variants for few rows and, with activations in bytes,
// for many. `general` serves the other dims, and any other product.
std::vector<Variant> WithWordVariants(const Task& task, const ProductProblem& problem,
                                      std::vector<Variant> general);

}  // namespace weft::compiler
