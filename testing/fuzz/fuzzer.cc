// libFuzzer's entry points. WEFT_FUZZ_TARGET names the format, and its seeds are written to the
// folder that WEFT_FUZZ_CORPUS names. tools/fuzz runs this.
#include <cstdint>
#include <cstdlib>

#include "absl/strings/str_cat.h"
#include "weft/support/file.h"
#include "weft/testing/fuzz/targets.h"

namespace {

const weft::fuzz::Target& Chosen() {
  const char* name = std::getenv("WEFT_FUZZ_TARGET");
  return weft::fuzz::Targets().at(name != nullptr ? name : "onnx");
}

}  // namespace

extern "C" int LLVMFuzzerInitialize(int* /*argc*/, char*** /*argv*/) {
  const char* corpus = std::getenv("WEFT_FUZZ_CORPUS");
  if (corpus == nullptr) return 0;
  int number = 0;
  for (const std::string& seed : Chosen().seeds()) {
    if (!weft::WriteFileAtomically(absl::StrCat(corpus, "/seed-", number++), {seed}).ok())
      std::abort();
  }
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  Chosen().sample({reinterpret_cast<const char*>(data), size}).IgnoreError();
  return 0;
}

extern "C" size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t most);

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t most, unsigned seed) {
  if (Chosen().mutate == nullptr || seed % 4 == 0) return LLVMFuzzerMutate(data, size, most);
  return Chosen()
      .mutate({reinterpret_cast<const char*>(data), size}, seed)
      .copy(reinterpret_cast<char*>(data), most);
}
