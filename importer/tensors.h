// Turns ONNX tensors into host tensors.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "importer/onnx.pb.h"
#include "weft/support/file.h"
#include "weft/tensor/host_tensor.h"

namespace weft::onnx {

// That of a narrow type is its wide one.
absl::StatusOr<DType> ToDType(int64_t onnx_type);

// Fields of `bits`, the lowest first, with `length` of them in each row of `bytes`: one in each
// byte.
absl::StatusOr<HostTensor> UnpackRows(const HostTensor& bytes, int64_t bits, int64_t length);

class TensorReader {
 public:
  // External data comes from within `folder`, or is refused if that is empty. Links may lead to
  // there or, as in a Hugging Face cache, to beside what the link `model_path` leads to.
  explicit TensorReader(std::string folder = "", std::string model_path = "")
      : folder_(std::move(folder)), model_path_(std::move(model_path)) {}

  // Moves the raw bytes out of `tensor`, so that weights are held once. It may be read again, while
  // it lives.
  absl::StatusOr<HostTensor> Read(Tensor& tensor);
  absl::StatusOr<HostTensor> Read(SparseTensor& tensor);
  // For a narrow type of up to 8 bits: its codes, with each row starting at a byte.
  absl::StatusOr<HostTensor> ReadPacked(Tensor& tensor);

  // Of the external data that it has read.
  std::vector<std::string> paths() const;

 private:
  // As the file has it: codes of a narrow type are one vector of bytes.
  absl::StatusOr<HostTensor> ReadStored(Tensor& tensor);
  absl::StatusOr<SharedBytes> ExternalBytes(const Tensor& tensor, int64_t size);

  bool StaysWithin(const std::string& path) const;

  std::string folder_;
  std::string model_path_;
  // The file of the last tensor. A model may have one for each, which is more than can be open.
  std::string open_path_;
  std::optional<InputFile> open_file_;
  // Each tensor is read into memory of its own, which is freed when it has been packed. Tensors
  // that overlap could multiply a file that way, so once they have taken its size they share one
  // copy.
  struct Usage {
    uint64_t bytes = 0;
    SharedBytes whole;
  };
  std::map<std::string, Usage> usage_;  // By path.
  std::map<const Tensor*, HostTensor> read_;
};

}  // namespace weft::onnx
