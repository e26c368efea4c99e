// Reads and writes .weft files. docs/file-format.md has the layout.
#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "weft/program/program.h"

namespace weft {

class InputFile;

// Atomic, and the same program always gives the same bytes.
absl::Status WriteProgram(const Program& program, const std::string& path);

absl::StatusOr<std::string> SerializeProgram(const Program& program);

bool LooksLikeProgram(absl::string_view bytes);

// Verifies the checksum. The weights share `file`.
absl::StatusOr<Program> ParseProgram(const SharedBytes& file);
absl::StatusOr<Program> ReadProgram(const std::string& path);
absl::StatusOr<Program> ReadProgram(const InputFile& file);

}  // namespace weft
