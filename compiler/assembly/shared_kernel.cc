#include "weft/compiler/assembly/shared_kernel.h"

#include <algorithm>
#include <bit>
#include <map>
#include <numeric>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "weft/compiler/codegen/accessor.h"
#include "weft/compiler/codegen/values.h"

namespace weft::compiler {
namespace {

using Statement = Outline::Statement;
using Kind = TensorParameter::Kind;

// The least that OpenCL's embedded profile allows.
constexpr size_t kMostArgumentBytes = 256;

// PoCL copies a kernel into two launchers, and compiles all three. A function that stays out of
// line is compiled once. Unlike a kernel, it has to ask for whole AVX-512 registers.
constexpr const char* kOutOfLine =
    R"(#if defined(__clang__) && (defined(__x86_64__) || defined(__aarch64__))
#define OUT_OF_LINE __attribute__((noinline, min_vector_width(512)))
#else
#define OUT_OF_LINE
#endif
)";

// The statements that one kernel has left in a block.
struct Rest {
  size_t kernel = 0;
  absl::Span<const Statement> statements;
};

// A value for each kernel that has one.
using Column = std::vector<std::optional<Blank>>;

// Items that read what others of their group have written must not say `restrict`, which would let
// a compiler move those loads across barriers.
std::string Declaration(const TensorParameter& tensor, size_t i, bool is_written, bool is_shared) {
  const std::string type = StorageType(tensor.stored);
  if (tensor.kind == Kind::kTexels) return absl::StrCat("TEXELS(", type, ", t", i, ")");
  if (tensor.kind == Kind::kImage)
    return absl::StrCat(i == 0 ? "__write_only" : "__read_only", " image2d_t t", i);
  return absl::StrCat("__global ", is_written ? "" : "const ", type,
                      is_written && is_shared ? "* t" : "* restrict t", i, ", uint t", i,
                      "_offset");
}

class Writer {
 public:
  explicit Writer(absl::Span<const OutlinedKernel* const> kernels) : kernels_(kernels) {
    for (const OutlinedKernel* kernel : kernels) {
      for (int i = 0; i < std::ssize(kernel->text.tensors); ++i) SlotOf(*kernel, i);
    }
  }

  std::optional<SharedKernel> Write() && {
    std::vector<Rest> bodies;
    for (size_t i = 0; i < kernels_.size(); ++i) bodies.push_back({i, kernels_[i]->outline.body});
    WriteBlock(bodies, 1);
    if (kernels_.size() > 1 && !ArgumentsFit()) return std::nullopt;
    SharedKernel shared = {.draft = Draft(), .lines = lines_};
    for (size_t i = 0; i < kernels_.size(); ++i) {
      SharedKernel::Call& call = shared.calls.emplace_back();
      for (const Column& column : columns_) call.scalars.push_back(column[i].value_or(Blank()));
      for (const Slot& slot : slots_) {
        call.tensors.push_back(TensorIn(slot, kernels_[i]->text));
        if (call.tensors.back() < 0) return std::nullopt;
      }
    }
    return shared;
  }

 private:
  // A tensor's position in its own kernel, and its type.
  using Slot = std::pair<int, TensorParameter>;

  size_t SlotOf(const OutlinedKernel& kernel, int position) {
    const Slot slot(position, kernel.text.tensors[position]);
    const size_t found = std::ranges::find(slots_, slot) - slots_.begin();
    if (found == slots_.size()) slots_.push_back(slot);
    return found;
  }

  // Negative if the kernel has nothing of the kind. No image may be both read and written.
  static int TensorIn(const Slot& slot, const KernelText& kernel) {
    const auto& [position, tensor] = slot;
    const auto count = static_cast<int>(kernel.tensors.size());
    if (position < count && kernel.tensors[position] == tensor) return position;
    for (int i = count - 1; i >= (tensor.kind == Kind::kBuffer ? 0 : 1); --i) {
      if (kernel.tensors[i].kind == tensor.kind) return i;
    }
    return -1;
  }

  bool ArgumentsFit() const {
    const auto is_image = [](const TensorParameter& t) { return t.kind != Kind::kBuffer; };
    ptrdiff_t most_images = 0;
    for (const OutlinedKernel* kernel : kernels_)
      most_images = std::max(most_images, std::ranges::count_if(kernel->text.tensors, is_image));
    return std::ranges::count_if(slots_, is_image, &Slot::second) <= most_images &&
           12 * slots_.size() + 4 * columns_.size() + 8 * kernels_[0]->text.last.size() <=
               kMostArgumentBytes;
  }

  // The name of an argument with these values. Kernels that have none for it do not care.
  std::string Argument(const Column& wanted) {
    const auto agree = [](const auto& a, const auto& b) { return !a || !b || a == b; };
    const size_t found = std::ranges::find_if(columns_,
                                              [&](const Column& column) {
                                                return std::ranges::equal(column, wanted, agree);
                                              }) -
                         columns_.begin();
    if (found == columns_.size()) columns_.push_back(wanted);
    for (size_t i = 0; i < wanted.size(); ++i) {
      if (wanted[i]) columns_[found][i] = wanted[i];
    }
    return absl::StrCat("arg", found);
  }

  // A driver does not know that the dividend is never negative.
  std::string Divide(Column divisors, size_t first, bool remainder) {
    const bool shifts = std::ranges::all_of(
        divisors, [](const auto& b) { return !b || std::has_single_bit<uint32_t>(b->value); });
    for (std::optional<Blank>& b : divisors) {
      if (!b) continue;
      b->kind = Blank::Kind::kInt;
      if (shifts) b->value = remainder ? b->value - 1 : std::countr_zero<uint32_t>(b->value);
    }
    const char* op = remainder ? (shifts ? "& " : "% ") : (shifts ? ">> " : "/ ");
    return op + Fill(std::move(divisors), first);
  }

  // `first` is the number of a kernel that has a value.
  std::string Fill(Column column, size_t first) {
    const Blank blank = column[first].value_or(Blank());
    if (blank.kind == Blank::Kind::kTensor)
      return absl::StrCat("t", SlotOf(*kernels_[first], blank.value));
    if (blank.kind == Blank::Kind::kQuotient || blank.kind == Blank::Kind::kRemainder)
      return Divide(std::move(column), first, blank.kind == Blank::Kind::kRemainder);
    const bool same = std::ranges::all_of(column, [&](const auto& b) { return !b || b == blank; });
    if (blank.kind == Blank::Kind::kFloat) {
      return same ? Literal(DType::kF32, std::bit_cast<float>(blank.value)).text
                  : absl::StrCat("as_float(", Argument(column), ")");
    }
    if (same && blank.kind == Blank::Kind::kInt) return absl::StrCat(blank.value);
    // With their common factor in the source, a size and its multiples take one argument.
    int32_t factor = 0;
    for (const std::optional<Blank>& b : column) {
      if (b) factor = std::gcd(factor, b->kind == Blank::Kind::kInt ? b->value : 1);
    }
    if (factor == 1) return Argument(column);
    for (std::optional<Blank>& b : column) {
      if (b) b->value /= factor;
    }
    return absl::StrCat("(", Argument(column), " * ", factor, ")");
  }

  // A GPU's compiler takes more registers for a loop that might make no trip.
  std::string FillCount(const Column& column, size_t first) {
    const bool is_positive = std::ranges::all_of(
        column, [](const auto& b) { return !b || (b->kind == Blank::Kind::kInt && b->value > 0); });
    std::string count = Fill(column, first);
    if (!is_positive || kernels_[0]->text.group_size == 1 || absl::ascii_isdigit(count[0]))
      return count;
    return absl::StrCat("max(", count, ", 1)");
  }

  void Put(int depth, absl::string_view text) {
    absl::StrAppend(&body_, std::string(2 * static_cast<size_t>(depth), ' '), text, "\n");
    ++lines_;
  }

  // The first statements of `rests` have one frame.
  void WriteStatement(const std::vector<Rest>& rests, int depth) {
    const Statement& first = rests[0].statements[0];
    for (size_t part = 0; part < first.lines.size(); ++part) {
      std::string text;
      size_t blank = 0;
      for (const char c : first.lines[part].text) {
        if (c != Outline::kBlank) {
          text += c;
          continue;
        }
        Column column(kernels_.size());
        for (const auto& [kernel, statements] : rests)
          column[kernel] = statements[0].lines[part].blanks[blank];
        const bool is_count = text.starts_with("for (") && text.ends_with(" < ");
        text += is_count ? FillCount(column, rests[0].kernel) : Fill(column, rests[0].kernel);
        ++blank;
      }
      Put(depth, text);
      if (first.blocks.empty()) return;
      std::vector<Rest> inner = rests;
      for (Rest& rest : inner) rest.statements = rest.statements[0].blocks[part];
      WriteBlock(std::move(inner), depth + 1);
    }
    Put(depth, "}");
  }

  void WriteBlock(std::vector<Rest> rests, int depth) {
    constexpr int kEnd = -1;
    const auto next = [&](const Rest& r) {
      return r.statements.empty() ? kEnd : r.statements[0].frame;
    };
    while (std::ranges::count(rests, next(rests[0]), next) == std::ssize(rests)) {
      if (next(rests[0]) == kEnd) return;
      WriteStatement(rests, depth);
      for (Rest& rest : rests) rest.statements.remove_prefix(1);
    }
    std::map<int, std::vector<Rest>> ways;
    for (const Rest& rest : rests) ways[next(rest)].push_back(rest);
    Column choice(kernels_.size());
    int32_t number = 0;
    for (const auto& [frame, way] : ways) {
      for (const Rest& rest : way) choice[rest.kernel] = Blank{Blank::Kind::kInt, number};
      ++number;
    }
    const std::string chosen = Argument(choice);
    const auto first = static_cast<int32_t>(ways.erase(kEnd));
    number = first;
    for (auto& [frame, way] : ways) {
      const bool is_only_one_left = first == 0 && number + 1 == std::ssize(ways);
      Put(depth, is_only_one_left ? "} else {"
                                  : absl::StrCat(number == first ? "" : "} else ", "if (", chosen,
                                                 " == ", number, ") {"));
      WriteBlock(std::move(way), depth + 1);
      ++number;
    }
    Put(depth, "}");
  }

  // Its parameters are in the order that KernelTable::Kernel describes.
  KernelTableBuilder::Draft Draft() const {
    const KernelText& first = kernels_[0]->text;
    KernelTableBuilder::Draft draft = {.stem = first.stem, .work_group_size = first.group_size};
    for (const OutlinedKernel* kernel : kernels_) {
      draft.functions.insert(kernel->text.functions.begin(), kernel->text.functions.end());
      draft.needs_fp64 |= kernel->text.needs_fp64;
    }
    std::string parameters = "(\n    ";
    std::string offsets;
    std::vector<std::string> names;
    bool out_of_line = first.group_size == 1 && first.body.find("barrier(") == std::string::npos;
    const bool is_shared = absl::StrContains(first.body, "CLK_GLOBAL_MEM_FENCE");
    for (size_t i = 0; i < slots_.size(); ++i) {
      absl::StrAppend(&parameters,
                      Declaration(slots_[i].second, i, slots_[i].first < first.written, is_shared),
                      ",\n    ");
      names.push_back(absl::StrCat("t", i, ", t", i, "_offset"));
      if (slots_[i].second.kind == Kind::kBuffer) {
        absl::StrAppend(&offsets, "  t", i, " += t", i, "_offset;\n");
      } else {
        out_of_line = false;
      }
    }
    for (size_t i = 0; i < columns_.size(); ++i)
      absl::StrAppend(&parameters, "int ", names.emplace_back(absl::StrCat("arg", i)), ", ");
    absl::StrAppend(&parameters, absl::StrJoin(first.last, ", "));
    for (const std::string& last : first.last) names.push_back(last.substr(last.rfind(' ') + 1));

    const std::string position = "get_global_id(1) * get_global_size(0) + get_global_id(0)";
    if (!out_of_line) {
      draft.definition = absl::StrCat(parameters, ") {\n", offsets,
                                      "  const size_t position = ", position, ";\n", body_, "}\n");
      return draft;
    }
    draft.functions["OUT_OF_LINE"] = kOutOfLine;
    draft.preface = absl::StrCat("static OUT_OF_LINE void ", BodyName("$"), parameters,
                                 ", size_t position) {\n", offsets, body_, "}\n");
    draft.definition = absl::StrCat(parameters, ") {\n  ", BodyName("$"), "(",
                                    absl::StrJoin(names, ", "), ",\n      ", position, ");\n}\n");
    return draft;
  }

  absl::Span<const OutlinedKernel* const> kernels_;
  std::vector<Slot> slots_;      // The shared kernel's tensors.
  std::vector<Column> columns_;  // And its scalars.
  std::string body_;
  int lines_ = 0;
};

}  // namespace

std::optional<SharedKernel> ShareKernel(absl::Span<const OutlinedKernel* const> kernels) {
  return Writer(kernels).Write();
}

}  // namespace weft::compiler
