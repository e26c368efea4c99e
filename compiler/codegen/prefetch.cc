#include "weft/compiler/codegen/prefetch.h"

namespace weft::compiler {
namespace {

// OpenCL's own prefetch does nothing on PoCL.
constexpr const char* kPrefetch =
    R"(#if defined(__clang__) && (defined(__x86_64__) || defined(__aarch64__))
#define PREFETCH(address) __builtin_prefetch((const void*)(address), 0, 2)
#define PREFETCH_TO_WRITE(address) __builtin_prefetch((const void*)(address), 1, 3)
#else
#define PREFETCH(address)
#define PREFETCH_TO_WRITE(address)
#endif
)";

}  // namespace

std::string Prefetch(Code& code, const std::string& address) {
  code.Define("PREFETCH", kPrefetch);
  return "PREFETCH(" + address + ");";
}

std::string PrefetchToWrite(Code& code, const std::string& address) {
  code.Define("PREFETCH", kPrefetch);
  return "PREFETCH_TO_WRITE(" + address + ");";
}

}  // namespace weft::compiler
