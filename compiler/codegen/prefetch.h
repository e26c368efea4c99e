// Hints to a processor's cache. On any other device they are nothing.
#pragma once

#include <string>

#include "weft/compiler/codegen/code.h"

namespace weft::compiler {

inline constexpr int64_t kCacheLine = 64;

// These return a statement. `address` is an integer, which need not be within any tensor.
std::string Prefetch(Code& code, const std::string& address);
std::string PrefetchToWrite(Code& code, const std::string& address);

}  // namespace weft::compiler
