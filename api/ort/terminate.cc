#include "weft/api/ort/terminate.h"

#include <optional>

namespace weft::ort {
namespace {

static_assert(sizeof(std::atomic<bool>) == sizeof(bool) && std::atomic<bool>::is_always_lock_free);

// The flag comes after two integers and a string, and well before the end of the options.
constexpr size_t kFurthestOffset = 64;

thread_local const OrtRunOptions* current = nullptr;

// The C interface can set the flag but not read it. Its place is found by setting it in options of
// our own, and so does not rest on the layout of one release.
std::optional<size_t> FindOffset() {
  OrtRunOptions* options = nullptr;
  if (!Check(Api().CreateRunOptions(&options)).ok()) return std::nullopt;
  const Owned<OrtRunOptions> owned(options, Api().ReleaseRunOptions);
  const auto* bytes = reinterpret_cast<const unsigned char*>(options);
  for (size_t offset = 0; offset < kFurthestOffset; ++offset) {
    if (Check(Api().RunOptionsUnsetTerminate(options)).ok() && bytes[offset] == 0 &&
        Check(Api().RunOptionsSetTerminate(options)).ok() && bytes[offset] == 1)
      return offset;
  }
  return std::nullopt;
}

}  // namespace

void SetRunOptions(const OrtRunOptions* options) { current = options; }

const std::atomic<bool>& TerminateFlag() {
  static const std::optional<size_t> kOffset = FindOffset();
  static const std::atomic<bool> kNever = false;
  if (current == nullptr || !kOffset) return kNever;
  return *reinterpret_cast<const std::atomic<bool>*>(reinterpret_cast<const char*>(current) +
                                                     *kOffset);
}

}  // namespace weft::ort
