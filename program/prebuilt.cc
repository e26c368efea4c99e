#include "weft/program/prebuilt.h"

#include <climits>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "program/prebuilt.pb.h"
#include "weft/support/checksum.h"
#include "weft/support/status.h"

namespace weft {
namespace {

constexpr absl::string_view kMagic = "weft-prebuilt ";
constexpr absl::string_view kVersion = "1\n";
constexpr size_t kDigits = 16;

std::string ChecksumText(absl::string_view message) {
  return absl::StrCat(absl::Hex(Checksum({message}), absl::kZeroPad16));
}

}  // namespace

std::string SerializePrebuilt(const std::vector<PrebuiltKernels>& devices) {
  format::Prebuilt out;
  for (const PrebuiltKernels& kernels : devices) {
    format::Prebuilt::Device& device = *out.add_devices();
    device.set_name(kernels.device);
    device.set_driver(kernels.driver);
    for (const auto& [key, code] : kernels.binaries) {
      format::Prebuilt::Binary& binary = *device.add_binaries();
      binary.set_key(key);
      binary.set_code(code);
    }
  }
  const std::string message = out.SerializeAsString();
  return absl::StrCat(kMagic, kVersion, ChecksumText(message), message);
}

absl::StatusOr<std::vector<PrebuiltKernels>> ParsePrebuilt(absl::string_view bytes) {
  if (!absl::ConsumePrefix(&bytes, kMagic))
    return Invalid("the file is damaged, or `weft prebuild` did not write it");
  if (!absl::ConsumePrefix(&bytes, kVersion))
    return Unsupported("the file is damaged, or of a newer Weft");
  const absl::string_view message = absl::ClippedSubstr(bytes, kDigits);
  format::Prebuilt in;
  if (!absl::StartsWith(bytes, ChecksumText(message)) || message.size() > INT_MAX ||
      !in.ParseFromArray(message.data(), static_cast<int>(message.size())))
    return absl::DataLossError("the file is damaged: its checksum does not match");
  std::vector<PrebuiltKernels> devices;
  for (format::Prebuilt::Device& device : *in.mutable_devices()) {
    devices.push_back({device.name(), device.driver()});
    for (format::Prebuilt::Binary& binary : *device.mutable_binaries())
      devices.back().binaries[binary.key()] = std::move(*binary.mutable_code());
  }
  return devices;
}

}  // namespace weft
