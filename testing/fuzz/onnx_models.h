// ONNX models for a fuzzer, which seldom finds a valid one by changing bytes.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace weft::fuzz {

// Small models that Weft imports: the edge cases and ONNX's node tests.
std::vector<std::string> OnnxSeeds();

// Changes a few numbers, names, dims or attributes. What is not a model stays as it is.
std::string MutateOnnx(const std::string& bytes, uint32_t seed);

}  // namespace weft::fuzz
