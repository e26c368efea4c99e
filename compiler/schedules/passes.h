// What the schedules of many launches share: counts of passes, and integers that loops change.
#pragma once

#include <string>

#include "weft/compiler/codegen/values.h"

namespace weft::compiler {

// 1 where `count` is above `limit`, and else 0.
inline Expr IsAbove(const Expr& count, const Expr& limit) { return Min(Max(count - limit, 0), 1); }

// How often 1 must double to reach `count`. This is a long expression, so it suits a launch's
// repeats and a kernel's argument, but not a size that others are multiplied by.
inline Expr Doublings(const Expr& count) {
  Expr doublings = 0;
  for (int bit = 0; bit < 30; ++bit) doublings = doublings + IsAbove(count, 1 << bit);
  return doublings;
}

// The least power of two that is at least `count`. It is as long.
inline Expr PowerOfTwoFrom(const Expr& count) {
  Expr power = 1;
  for (int bit = 0; bit < 30; ++bit) power = power + IsAbove(count, 1 << bit) * (1 << bit);
  return power;
}

// What a temporary keeps values of `dtype` as, so that they are not rounded.
inline DType Unrounded(DType dtype) { return dtype == DType::kF16 ? DType::kF32 : dtype; }

// These declare an `int`, and return its name.
inline std::string IntConstant(Code& code, const std::string& text) {
  return Let(code, DType::kI32, 1, text).text;
}
inline std::string IntVariable(Code& code, const std::string& text) {
  return Variable(code, {text, DType::kI32}, 1).text;
}

}  // namespace weft::compiler
