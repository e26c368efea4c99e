#include <climits>
#include <cstddef>
#include <cstring>
#include <functional>
#include <map>

#include "absl/strings/match.h"
#include "program/program.pb.h"
#include "weft/program/file.h"
#include "weft/program/preamble.h"
#include "weft/support/checksum.h"
#include "weft/support/file.h"
#include "weft/support/status.h"
#include "weft/symbolic/arithmetic.h"
#include "weft/symbolic/text.h"

namespace weft {
namespace {

// The weights' part of a file.
class WeightSection {
 public:
  // With `carve`, each weight's memory is freed as soon as nothing holds that weight.
  WeightSection(SharedBytes bytes, bool carve) : bytes_(std::move(bytes)), carve_(carve) {}

  // Short, if it does not lie within the section.
  SharedBytes At(uint64_t offset, uint64_t size) {
    if (offset > bytes_.view.size()) return {};
    const absl::string_view part = bytes_.view.substr(offset, size);
    if (!carve_) return {part, bytes_.owner};
    const auto [entry, added] = carved_.try_emplace({offset, size});
    if (added) entry->second = Carve(bytes_, part);
    return entry->second;
  }

 private:
  SharedBytes bytes_;
  bool carve_;
  std::map<std::pair<uint64_t, uint64_t>, SharedBytes> carved_;
};

class HeaderReader {
 public:
  HeaderReader(const format::Header& header, WeightSection& weights)
      : header_(header), weights_(weights) {}

  absl::StatusOr<Program> Read() && {
    for (const std::string& text : header_.exprs()) {
      WEFT_ASSIGN_OR_RETURN(exprs_.emplace_back(), ParseExpr(text));
    }
    Program program = {.target = header_.target(),
                       .needs_fp64 = header_.needs_fp64(),
                       .flush_interval = header_.flush_interval(),
                       .index_extents = Exprs(header_.index_extents()),
                       .prelude = header_.prelude()};
    for (const format::Port& port : header_.inputs()) program.inputs.push_back(Read(port));
    for (const format::Port& port : header_.outputs()) program.outputs.push_back(Read(port));
    WEFT_ASSIGN_OR_RETURN(program.checks, Read(header_.checks()));
    for (const format::Tensor& tensor : header_.tensors()) {
      WEFT_ASSIGN_OR_RETURN(program.tensors.emplace_back(), Read(tensor));
    }
    for (const format::Kernel& kernel : header_.kernels()) {
      program.kernels.push_back({kernel.name(), kernel.source(), kernel.work_group_size()});
    }
    for (const format::Step& step : header_.steps()) {
      program.steps.push_back({step.kernel(),
                               step.label(),
                               {step.tensors().begin(), step.tensors().end()},
                               Exprs(step.scalars()),
                               Lookup(step.work_items()),
                               {step.faults().begin(), step.faults().end()},
                               Lookup(step.flops()),
                               step.is_copy(),
                               Exprs(step.wide_scalars())});
    }
    program.plan = Read(header_.plan());
    for (const format::Image& image : header_.images()) {
      program.images.push_back({image.half() ? DType::kF16 : DType::kF32, Lookup(image.height()),
                                Lookup(image.width())});
    }
    if (header_.has_fallback()) {
      WEFT_ASSIGN_OR_RETURN(program.fallback.emplace_back(),
                            HeaderReader(header_.fallback(), weights_).Read());
    }
    for (const format::Instruction& instruction : header_.control()) {
      WEFT_ASSIGN_OR_RETURN(program.control.emplace_back(), Read(instruction));
    }
    program.slots = header_.slots();
    for (const format::Header& region : header_.regions()) {
      WEFT_ASSIGN_OR_RETURN(program.regions.emplace_back(), HeaderReader(region, weights_).Read());
    }
    if (dangling_) return Invalid("an expression is missing");
    WEFT_RETURN_IF_ERROR(Validate(program));
    return program;
  }

 private:
  Expr Lookup(uint32_t index) {
    dangling_ |= index >= exprs_.size();
    return index < exprs_.size() ? exprs_[index] : Expr();
  }

  std::vector<Expr> Exprs(absl::Span<const uint32_t> indices) {
    std::vector<Expr> list;
    for (const uint32_t index : indices) list.push_back(Lookup(index));
    return list;
  }

  static absl::StatusOr<std::vector<Check>> Read(
      const google::protobuf::RepeatedPtrField<format::Check>& in) {
    std::vector<Check> checks;
    for (const format::Check& check : in) {
      WEFT_ASSIGN_OR_RETURN(Condition condition, ParseCondition(check.condition()));
      checks.push_back({std::move(condition), check.message()});
    }
    return checks;
  }

  absl::StatusOr<Instruction> Read(const format::Instruction& in) {
    const std::optional<DType> dtype = ParseDType(in.dtype());
    if (!dtype || in.kind() > static_cast<uint32_t>(Instruction::Kind::kEntropy))
      return Invalid("an instruction has an unknown kind or dtype");
    WEFT_ASSIGN_OR_RETURN(std::vector<Check> checks, Read(in.checks()));
    return Instruction{static_cast<Instruction::Kind>(in.kind()),
                       {in.inputs().begin(), in.inputs().end()},
                       {in.outputs().begin(), in.outputs().end()},
                       {in.symbols().begin(), in.symbols().end()},
                       Exprs(in.values()),
                       std::move(checks),
                       in.target(),
                       *dtype,
                       {in.drops().begin(), in.drops().end()},
                       in.origin()};
  }

  Program::Port Read(const format::Port& port) {
    return {port.name(), Exprs(port.shape()), port.tensor(), port.is_symbol()};
  }

  absl::StatusOr<Program::Tensor> Read(const format::Tensor& in) {
    const std::optional<DType> dtype = ParseDType(in.dtype());
    if (!dtype || in.scope() > static_cast<uint32_t>(Program::Scope::kTextureWeight) ||
        in.role() > static_cast<uint32_t>(Program::Role::kActivation)) {
      return Invalid("a tensor has an unknown dtype, scope or role");
    }
    Program::Tensor tensor = {in.name(),
                              static_cast<Program::Role>(in.role()),
                              *dtype,
                              Lookup(in.size()),
                              {},
                              static_cast<Program::Scope>(in.scope()),
                              Lookup(in.height()),
                              Lookup(in.width()),
                              in.image(),
                              in.why_not_texture()};
    if (tensor.role == Program::Role::kWeight)
      tensor.data = weights_.At(in.data_offset(), tensor.size.constant());
    return tensor;
  }

  planner::Plan Read(const format::Plan& in) {
    planner::Plan plan = {.block_of = {in.block_of().begin(), in.block_of().end()}};
    for (const format::Plan::Block& block : in.blocks()) {
      plan.blocks.push_back({block.name(), Lookup(block.size()), block.first_use(),
                             block.last_use(), block.alignment(), block.scope()});
    }
    for (const auto& order : in.orders())
      plan.orders.emplace_back(order.blocks().begin(), order.blocks().end());
    return plan;
  }

  const format::Header& header_;
  WeightSection& weights_;
  std::vector<Expr> exprs_;
  bool dangling_ = false;
};

absl::StatusOr<Program> Parse(const SharedBytes& file, bool carve) {
  const absl::string_view bytes = file.view;
  if (!LooksLikeProgram(bytes))
    return Invalid("not a .weft file; `weft compile` makes one from an ONNX model");
  format::Preamble preamble;
  if (bytes.size() < sizeof(preamble)) return absl::DataLossError("the file is truncated");
  std::memcpy(&preamble, bytes.data(), sizeof(preamble));
  if (preamble.version > format::kVersion) {
    return Unsupported("the file has format version ", preamble.version,
                       ", which is newer than this Weft's ", format::kVersion,
                       "; upgrade Weft, or compile the model again");
  }
  if (bytes.size() < preamble.file_size) {
    return absl::DataLossError(absl::StrCat("the file is truncated: it has ", bytes.size(), " of ",
                                            preamble.file_size, " bytes"));
  }
  if (preamble.version == 0 ||
      preamble.checksum != Checksum({bytes.substr(offsetof(format::Preamble, file_size))})) {
    return absl::DataLossError("the file is damaged: its checksum does not match");
  }
  format::Header header;
  if (preamble.header_size > std::min<size_t>(bytes.size() - sizeof(preamble), INT_MAX) ||
      !header.ParseFromArray(bytes.data() + sizeof(preamble),
                             static_cast<int>(preamble.header_size))) {
    return absl::DataLossError("the file is damaged: its header cannot be read");
  }
  const size_t start = RoundUp(static_cast<int64_t>(sizeof(preamble) + preamble.header_size),
                               format::kWeightsAlignment);
  WeightSection weights({bytes.substr(std::min(start, bytes.size())), file.owner}, carve);
  return Annotate(HeaderReader(header, weights).Read(), "the file is damaged");
}

}  // namespace

bool LooksLikeProgram(absl::string_view bytes) {
  return absl::StartsWith(bytes, absl::string_view(format::kMagic.data(), format::kMagic.size()));
}

absl::StatusOr<Program> ParseProgram(const SharedBytes& file) { return Parse(file, false); }

absl::StatusOr<Program> ReadProgram(const std::string& path) {
  WEFT_ASSIGN_OR_RETURN(const InputFile file, InputFile::Open(path));
  WEFT_ASSIGN_OR_RETURN(SharedBytes bytes, file.Read(0, format::kMagic.size()));
  if (LooksLikeProgram(bytes.view)) {
    WEFT_ASSIGN_OR_RETURN(bytes, file.Read());
  }
  return Annotate(Parse(bytes, /*carve=*/true), path);
}

}  // namespace weft
