// A residual network of any depth, as ONNX, for benchmarks.
#pragma once

#include <cstdint>
#include <string>

namespace weft {

// Its input is f32[batch, 16, height, width].
std::string ResidualNetwork(int64_t blocks);
// The same, in a file of the temporary folder that is removed when this is.
class NetworkFile {
 public:
  explicit NetworkFile(int64_t blocks);
  NetworkFile(const NetworkFile&) = delete;
  NetworkFile& operator=(const NetworkFile&) = delete;
  ~NetworkFile();

  const std::string& path() const { return path_; }

 private:
  std::string path_;
};

}  // namespace weft
