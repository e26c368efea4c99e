// The text of one launch's kernel, and its outline: what is left of it when numbers and names are
// set apart, which is what several launches can have in common.
#pragma once

#include <compare>
#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "weft/tensor/dtype.h"

namespace weft::compiler {

struct TensorParameter {
  enum class Kind : uint8_t {
    kBuffer,
    kImage,
    kTexels,  // An image or, where the runtime says so, a buffer of the same bytes.
  };

  auto operator<=>(const TensorParameter&) const = default;

  Kind kind = Kind::kBuffer;
  DType stored = DType::kF32;  // That of an image is not part of its type.
};

struct KernelText {
  std::string stem;  // Of its name.
  int group_size = 1;
  std::vector<TensorParameter> tensors;  // Named t0, t1, ...
  int written = 1;                       // It writes that many of those, from the first.
  std::vector<std::string> scalars;      // The names of its `int` parameters.
  std::vector<std::string> last;         // The declarations of the parameters after those.
  std::string body;                      // A statement, or a brace, on each line.
  std::set<std::string> locals;          // The numbered names that the body declares.
  std::map<std::string, std::string> functions;
  bool needs_fp64 = false;
};

// What a kernel has in a place where another with the same outline may differ.
struct Blank {
  enum class Kind : uint8_t {
    kInt,
    kFloat,   // `value` has its bits.
    kScalar,  // `value` is a position in KernelText::scalars.
    kTensor,  // And here in KernelText::tensors.
    // The operator and the divisor, after an index that is never negative.
    kQuotient,
    kRemainder,
  };

  bool operator==(const Blank&) const = default;

  Kind kind = Kind::kInt;
  int32_t value = 0;
};

// Numbers equal strings alike, so that outlines compare quickly.
class Numbering {
 public:
  int operator()(const std::string& text) {
    return numbers_.emplace(text, numbers_.size()).first->second;
  }

 private:
  std::map<std::string, int> numbers_;
};

struct Outline {
  // Stands for each blank in a line's text.
  static constexpr char kBlank = '$';

  struct Line {
    std::string text;
    std::vector<Blank> blanks;
  };

  // A simple statement has one line. A compound one has a line before each of its blocks.
  struct Statement {
    std::vector<Line> lines;
    std::vector<std::vector<Statement>> blocks;
    // Statements with the same `frame` can be written as one, with branches at the ends of its
    // blocks for whatever else differs.
    int frame = 0;
    bool may_branch = true;  // Whether it can stand in such a branch.
  };

  // `lockstep` is the profile's: there a branch must not hold what needs many registers, since
  // every launch of the kernel would pay for them.
  static Outline Of(const KernelText& kernel, bool lockstep, Numbering& numbering);

  std::vector<Statement> body;
  int frame = 0;           // As a statement's.
  std::vector<int> lines;  // In order. Kernels with the same need no branch.
};

}  // namespace weft::compiler
