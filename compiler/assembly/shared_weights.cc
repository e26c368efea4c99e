#include "weft/compiler/assembly/shared_weights.h"

#include <algorithm>
#include <map>
#include <string_view>
#include <utility>

namespace weft::compiler {

void ShareWeights(std::vector<Program>& regions) {
  std::map<std::pair<size_t, std::string_view>, SharedBytes> seen;
  const auto share = [&](Program& program) {
    for (Program::Tensor& tensor : program.tensors) {
      const absl::string_view bytes = tensor.data.view;
      tensor.data =
          seen.try_emplace({bytes.size(), {bytes.data(), bytes.size()}}, tensor.data).first->second;
    }
  };
  for (Program& region : regions) {
    share(region);
    std::ranges::for_each(region.fallback, share);
  }
}

}  // namespace weft::compiler
