// What a compiled model depends on, as short strings that change when it does.
#pragma once

#include <string>

#include "absl/strings/string_view.h"
#include "weft/api/compile.h"

namespace weft {

// Of the executable or library that holds the compiler. Empty where that cannot be told.
const std::string& BuildDigest();
// Of all that affects the program.
std::string OptionsDigest(const OnnxOptions& options);
std::string BytesDigest(absl::string_view bytes);
// The same for a file's bytes. Empty unless it is a regular file that can be read.
std::string FileDigest(const std::string& path);

}  // namespace weft
