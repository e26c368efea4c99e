// The fixed start of a .weft file.
#pragma once

#include <array>
#include <cstdint>

namespace weft::format {

// Like PNG's, it shows a transfer that changed line ends or dropped the high bit.
inline constexpr std::array<char, 8> kMagic = {'\x89', 'W', 'E', 'F', 'T', '\r', '\n', '\x1a'};
inline constexpr uint64_t kVersion = 2;
// The weights start at a multiple of this.
inline constexpr int64_t kWeightsAlignment = 4096;

struct Preamble {
  std::array<char, 8> magic = kMagic;
  uint64_t version = kVersion;
  uint64_t checksum = 0;  // Of every byte after this field.
  uint64_t file_size = 0;
  uint64_t header_size = 0;
};
static_assert(sizeof(Preamble) == 40);

}  // namespace weft::format
