#include "weft/compiler/assembly/shared_weights.h"

#include <algorithm>
#include <map>
#include <string_view>
#include <utility>

namespace weft::compiler {

void ShareWeights(std::vector<Region>& regions) {
  std::map<std::pair<size_t, std::string_view>, SharedBytes> seen;
  const auto share = [&](StepList& list) {
    for (StepList::Tensor& tensor : list.tensors) {
      const absl::string_view bytes = tensor.data.view;
      tensor.data =
          seen.try_emplace({bytes.size(), {bytes.data(), bytes.size()}}, tensor.data).first->second;
    }
  };
  for (auto& [main, fallback] : regions) {
    share(main);
    if (fallback) share(*fallback);
  }
}

}  // namespace weft::compiler
