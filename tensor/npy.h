// NumPy's .npy format.
#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "weft/support/shared_bytes.h"
#include "weft/tensor/host_tensor.h"

namespace weft {

bool LooksLikeNpy(absl::string_view bytes);

// Reads versions 1 to 3, in either byte order, and in C or Fortran order.
absl::StatusOr<HostTensor> ParseNpy(const SharedBytes& file);
absl::StatusOr<HostTensor> ReadNpy(const std::string& path);

absl::Status WriteNpy(const std::string& path, const HostTensor& tensor);

}  // namespace weft
