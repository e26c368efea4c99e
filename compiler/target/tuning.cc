#include "weft/compiler/target/tuning.h"

#include <algorithm>
#include <bit>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "weft/support/scanner.h"
#include "weft/support/status.h"

namespace weft {
namespace {

constexpr absl::string_view kMagic = "weft-tuning";

struct Knob {
  absl::string_view name;
  int least;
  int most;
  bool power_of_two;
  void (*set)(Profile&, int);
};

Profile::Tile& OnlyTile(Profile& profile) {
  profile.tiles.resize(1);
  return profile.tiles[0];
}

constexpr Knob kKnobs[] = {
    {"tile_rows", 1, 16, false, [](Profile& p, int n) { OnlyTile(p).rows = n; }},
    {"tile_vectors", 1, 4, false, [](Profile& p, int n) { OnlyTile(p).vectors = n; }},
    {"work_group_size", 1, 1024, true, [](Profile& p, int n) { p.work_group_size = n; }},
    {"block_kib", 1, 1 << 14, false, [](Profile& p, int n) { p.block_bytes = int64_t{n} << 10; }},
    {"elements_per_item", 1, 1 << 20, false, [](Profile& p, int n) { p.elements_per_item = n; }},
    {"window_tile", 1, 8, false, [](Profile& p, int n) { p.window_tile = n; }},
    {"shared_depth", 0, 64, true, [](Profile& p, int n) { p.local_depth = n; }},
    {"least_work_items", 0, 1 << 24, false, [](Profile& p, int n) { p.least_work_items = n; }},
    {"half_products", 0, 1, false, [](Profile& p, int n) { p.half_products = n != 0; }},
    {"shared_rows", 1, 16, true, [](Profile& p, int n) { p.local_rows = n; }},
};

const Knob* FindKnob(absl::string_view name) {
  const auto* knob = std::ranges::find(kKnobs, name, &Knob::name);
  return knob != std::end(kKnobs) ? knob : nullptr;
}

std::vector<absl::string_view> Words(absl::string_view text) {
  return absl::StrSplit(text, absl::ByAnyChar(" \t"), absl::SkipEmpty());
}

absl::Status ParseEntry(absl::string_view line, Tuning& tuning) {
  const size_t colon = line.rfind(':');
  if (colon == absl::string_view::npos) return Invalid("expected KERNEL: NAME=N ...");
  const auto [entry, added] =
      tuning.kernels.try_emplace(absl::StrJoin(Words(line.substr(0, colon)), " "));
  if (!added) return Invalid("the kernel is listed twice");
  for (const absl::string_view word : Words(line.substr(colon + 1))) {
    const std::pair<std::string, std::string> parts = absl::StrSplit(word, absl::MaxSplits('=', 1));
    const Knob* knob = FindKnob(parts.first);
    if (knob == nullptr) return Invalid("unknown setting ", Quote(parts.first));
    int value = 0;
    if (!absl::SimpleAtoi(parts.second, &value) || value < knob->least || value > knob->most ||
        (knob->power_of_two && std::popcount(static_cast<unsigned>(value)) > 1)) {
      return Invalid(knob->name, " must be ", knob->power_of_two ? "a power of two " : "", "from ",
                     knob->least, " to ", knob->most, ", not ", Quote(parts.second));
    }
    entry->second[parts.first] = value;
  }
  return absl::OkStatus();
}

}  // namespace

Profile Tuning::Apply(const std::string& key, Profile profile) const {
  auto found = kernels.find(key);
  if (found == kernels.end()) found = kernels.find(kEveryKernel);
  if (found == kernels.end()) return profile;
  for (const auto& [name, value] : found->second) {
    if (const Knob* knob = FindKnob(name)) knob->set(profile, static_cast<int>(value));
  }
  profile.local_rows = std::min(profile.local_rows, profile.work_group_size);
  if (profile.local_depth > 0)
    profile.local_depth = std::max(profile.local_depth, profile.depth_lanes);
  return profile;
}

std::vector<Tuning::Settings> TuningCandidates(const Profile& profile) {
  // Tiles and windows are different kernels, so one run tries one of each.
  const auto tile = [](int rows, int vectors, int window) {
    return Tuning::Settings{
        {"tile_rows", rows}, {"tile_vectors", vectors}, {"window_tile", window}};
  };
  if (!profile.lockstep) {
    return {tile(4, 3, 2), {{"block_kib", 64}, {"elements_per_item", 1024}},
            tile(5, 2, 7), {{"block_kib", 512}, {"elements_per_item", 16384}},
            tile(7, 2, 6), tile(3, 4, 3),
            tile(6, 4, 8), tile(12, 2, 5),
            tile(12, 1, 1)};
  }
  std::vector<Tuning::Settings> tiles = {
      {}, tile(8, 1, 4), tile(4, 1, 1), tile(8, 2, 3), tile(2, 2, 2), tile(2, 4, 8)};
  for (size_t i = 1; i < tiles.size(); ++i) tiles[i]["shared_depth"] = 0;
  tiles.insert(tiles.begin() + 2, {{{"least_work_items", 8 * profile.least_work_items}},
                                   {{"least_work_items", profile.least_work_items / 4}},
                                   {{"half_products", 1}},
                                   {{"shared_depth", 8}, {"shared_rows", 8}},
                                   {{"shared_depth", 8}, {"shared_rows", 4}}});
  std::vector<Tuning::Settings> candidates;
  // By diagonals, so that a short search has tried some of both.
  const std::vector<int> sizes = {profile.work_group_size, 128, 256, 32};
  for (size_t sum = 1; sum < tiles.size() + sizes.size() - 1; ++sum) {
    for (size_t size = 0; size < sizes.size() && size <= sum; ++size) {
      if (sum - size < tiles.size())
        candidates.emplace_back(tiles[sum - size])["work_group_size"] = sizes[size];
    }
  }
  return candidates;
}

std::string ToString(const Tuning& tuning) {
  std::string text = absl::StrCat(kMagic, " 1 ", tuning.target, "\n");
  for (const auto& [key, settings] : tuning.kernels)
    absl::StrAppend(&text, key, ": ", absl::StrJoin(settings, " ", absl::PairFormatter("=")), "\n");
  return text;
}

absl::StatusOr<Tuning> ParseTuning(absl::string_view text) {
  absl::ConsumePrefix(&text, "\xef\xbb\xbf");
  Tuning tuning;
  int number = 0;
  for (absl::string_view line : absl::StrSplit(text, '\n')) {
    ++number;
    line = absl::StripAsciiWhitespace(line.substr(0, line.find('#')));
    if (line.empty()) continue;
    if (!tuning.target.empty()) {
      WEFT_RETURN_IF_ERROR(Annotate(ParseEntry(line, tuning), "line ", number));
      continue;
    }
    const std::vector<absl::string_view> words = Words(line);
    if (words.size() != 3 || words[0] != kMagic) break;
    if (words[1] != "1")
      return Unsupported("the tuning file has version ", Quote(words[1]), "; this Weft reads 1");
    tuning.target = std::string(words[2]);
  }
  if (tuning.target.empty()) return Invalid("not a tuning file; `weft tune` makes one");
  return tuning;
}

}  // namespace weft
