// Puts a constant's elements in the order that a kernel reads them in.
#pragma once

#include "absl/status/statusor.h"
#include "weft/compiler/decisions/layout.h"
#include "weft/tensor/host_tensor.h"

namespace weft::compiler {

// The elements of `tensor` in the order of `layout`.
absl::StatusOr<HostTensor> Pack(const HostTensor& tensor, const Layout& layout);

}  // namespace weft::compiler
