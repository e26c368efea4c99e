// Reads files by mapping them, and writes them whole or not at all.
#pragma once

#include <string>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "weft/support/shared_bytes.h"

namespace weft {

// Errors name `path`. A regular file is mapped, page-aligned; a pipe is read to its end.
absl::StatusOr<SharedBytes> MapFile(const std::string& path);

// If `bytes` are part of a mapped file, takes them out of the process's memory until they are next
// read.
void Evict(const SharedBytes& bytes);

// Writes `pieces`, in order, to a temporary file beside `path` and renames it. On failure, whatever
// was at `path` is untouched. A device or pipe at `path` is written to directly.
absl::Status WriteFileAtomically(const std::string& path,
                                 absl::Span<const absl::string_view> pieces);

}  // namespace weft
