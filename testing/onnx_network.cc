#include "weft/testing/onnx_network.h"

#include <unistd.h>

#include <filesystem>
#include <fstream>

#include "absl/strings/str_cat.h"
#include "weft/tensor/random.h"
#include "weft/testing/onnx_model.h"

namespace weft {

std::string ResidualNetwork(int64_t blocks) {
  OnnxModel model;
  model.Input("x0", DType::kF32, {"batch", "16", "height", "width"});
  for (int64_t i = 0; i < blocks; ++i) {
    const auto name = [&](const char* stem) { return absl::StrCat(stem, i); };
    model.Initializer(name("w"), RandomTensor(DType::kF32, {16, 16, 3, 3}, i, -0.1, 0.1).value())
        .Initializer(name("s"), RandomTensor(DType::kF32, {16}, i, 0.5, 1).value())
        .Node("Conv", {name("x"), name("w")}, name("c"), {{"pads", Dims{1, 1, 1, 1}}})
        .Node("InstanceNormalization", {name("c"), name("s"), name("s")}, name("n"))
        .Node("Add", {name("n"), name("x")}, name("a"))
        .Node("Relu", {name("a")}, absl::StrCat("x", i + 1));
  }
  return model.Output(absl::StrCat("x", blocks)).bytes();
}

NetworkFile::NetworkFile(int64_t blocks)
    : path_(std::filesystem::temp_directory_path() /
            absl::StrCat("weft-network-", getpid(), ".onnx")) {
  std::ofstream(path_, std::ios::binary) << ResidualNetwork(blocks);
}

NetworkFile::~NetworkFile() {
  std::error_code ignored;
  std::filesystem::remove(path_, ignored);
}

}  // namespace weft
