#include "weft/api/model_key.h"

#include <bit>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "weft/opencl/binary_cache.h"
#include "weft/support/checksum.h"
#include "weft/support/file.h"
#include "weft/support/system.h"
#include "weft/symbolic/text.h"

namespace weft {
namespace {

// It stays in the processor's cache between being read and being hashed.
constexpr size_t kChunkBytes = 128 << 10;

// Takes values in turn, and no two sequences of them run together into one.
class Digest {
 public:
  template <typename... T>
  void Add(const T&... values) {
    (absl::StrAppend(&text_, absl::StrCat(values).size(), ":", values), ...);
  }
  void AddChunk(absl::string_view bytes) { Add(bytes.size(), Checksum({bytes})); }
  std::string Finish() const { return opencl::BinaryCache::Key({text_}); }

 private:
  std::string text_;
};

}  // namespace

const std::string& BuildDigest() {
  static const std::string* const kDigest = [] {
    const std::vector<absl::string_view> identity = sys::BuildIdentity();
    return new std::string(identity.empty() ? "" : opencl::BinaryCache::Key(identity));
  }();
  return *kDigest;
}

// The bindings name every member, so that a new option does not compile until it is dealt with.
std::string OptionsDigest(const OnnxOptions& options) {
  const auto& [import, compile, load] = options;
  Digest digest;

  const auto& [bounds, constants, ranks, split_dims, assumptions, seed, on_import_notice] = import;
  digest.Add(bounds.size(), constants.size(), ranks.size(), split_dims.size(), assumptions.size());
  for (const auto& [name, range] : bounds) digest.Add(name, range.min, range.max);
  for (const auto& [name, value] : constants) {
    digest.Add(name, Name(value.dtype()), absl::StrJoin(value.dims(), ","),
               BytesDigest(value.bytes()));
  }
  for (const auto& [name, rank] : ranks) digest.Add(name, rank);
  for (const std::string& name : split_dims) digest.Add(name);
  for (const Condition& condition : assumptions) digest.Add(ToString(condition));
  digest.Add(seed ? int64_t{std::bit_cast<uint32_t>(*seed)} : -1);

  const auto& [target, cpu_lanes, planner, textures, fp16, keep_fp32, tuning, compute_units,
               max_work_group_size, local_memory, max_image_side, on_compile_notice, state,
               auto_state, last_position, argmax, float_activations] = compile;
  digest.Add(target, cpu_lanes, static_cast<int>(planner), textures ? int{*textures} : -1,
             int{fp16}, tuning, compute_units, max_work_group_size, local_memory, max_image_side,
             keep_fp32.size());
  for (const std::string& pattern : keep_fp32) digest.Add(pattern);
  digest.Add(state.size(), int{auto_state}, last_position.size(), argmax.size(),
             int{float_activations});
  for (const auto& [input, output] : state) digest.Add(input, output);
  for (const std::string& name : last_position) digest.Add(name);
  for (const std::string& name : argmax) digest.Add(name);
  return digest.Finish();
}

std::string BytesDigest(absl::string_view bytes) {
  Digest digest;
  for (size_t at = 0; at < bytes.size(); at += kChunkBytes)
    digest.AddChunk(bytes.substr(at, kChunkBytes));
  return digest.Finish();
}

std::string FileDigest(const std::string& path) {
  if (!IsRegularFile(path)) return "";  // A pipe can be read only once.
  const absl::StatusOr<InputFile> file = InputFile::Open(path);
  if (!file.ok()) return "";
  Digest digest;
  for (uint64_t at = 0; at < file->size(); at += kChunkBytes) {
    const absl::StatusOr<SharedBytes> chunk = file->Read(at, kChunkBytes);
    if (!chunk.ok()) return "";
    digest.AddChunk(chunk->view);
  }
  return digest.Finish();
}

}  // namespace weft
