#include <array>
#include <climits>
#include <cstddef>
#include <cstring>
#include <functional>

#include "absl/strings/match.h"
#include "program/program.pb.h"
#include "weft/program/decoder.h"
#include "weft/program/file.h"
#include "weft/program/preamble.h"
#include "weft/program/version1.h"
#include "weft/support/checksum.h"
#include "weft/support/file.h"
#include "weft/support/status.h"
#include "weft/symbolic/arithmetic.h"

namespace weft {
namespace {

StepList ReadStepList(const format::StepList& in, Decoder& decoder) {
  StepList list = decoder.ReadSteps(in);
  list.inputs.assign(in.inputs().begin(), in.inputs().end());
  for (const format::StepList::Output& output : in.outputs())
    list.outputs.push_back({output.tensor(), decoder.Exprs(output.shape())});
  return list;
}

Program::Port ReadPort(const format::Port& in, Decoder& decoder) {
  return {in.name(), decoder.DTypeNamed(in.dtype()), decoder.Exprs(in.shape()), in.is_symbol()};
}

std::vector<Program::Port> ReadPorts(const Repeated<format::Port>& in, Decoder& decoder) {
  std::vector<Program::Port> ports;
  for (const format::Port& port : in) ports.push_back(ReadPort(port, decoder));
  return ports;
}

absl::StatusOr<Program> ReadHeader(absl::string_view header, WeightSection& weights) {
  format::File in;
  if (!in.ParseFromArray(header.data(), static_cast<int>(header.size())))
    return absl::DataLossError("its header cannot be read");
  Decoder decoder(in.exprs(), weights);
  Program program = {in.target(), in.flush_interval(), ReadPorts(in.inputs(), decoder),
                     ReadPorts(in.outputs(), decoder)};
  program.unaligned_inputs = in.unaligned_inputs();
  program.kernels.functions.assign(in.functions().begin(), in.functions().end());
  for (const format::Kernel& kernel : in.kernels()) {
    program.kernels.kernels.push_back({kernel.name(),
                                       kernel.source(),
                                       kernel.work_group_size(),
                                       {kernel.functions().begin(), kernel.functions().end()},
                                       kernel.needs_fp64()});
  }
  for (const format::Region& region : in.regions()) {
    program.regions.push_back({ReadStepList(region.main(), decoder)});
    if (region.has_fallback())
      program.regions.back().fallback = ReadStepList(region.fallback(), decoder);
  }
  for (const format::State& state : in.states()) {
    program.states.push_back({ReadPort(state.port(), decoder), decoder.Exprs(state.start()),
                              state.axis(), state.length(),
                              decoder.Exprs(std::array{state.next_length()})[0]});
  }
  if (in.has_setup()) program.setup = ReadStepList(in.setup(), decoder);
  if (in.has_control()) {
    program.control = {decoder.Read(in.control().checks()), in.control().slots(),
                       decoder.Read(in.control().instructions())};
  }
  WEFT_RETURN_IF_ERROR(decoder.status());
  return program;
}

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
  if (preamble.header_size > std::min<size_t>(bytes.size() - sizeof(preamble), INT_MAX))
    return absl::DataLossError("the file is damaged: its header cannot be read");
  const size_t start = RoundUp(static_cast<int64_t>(sizeof(preamble) + preamble.header_size),
                               format::kWeightsAlignment);
  WeightSection weights({bytes.substr(std::min(start, bytes.size())), file.owner}, carve);
  const absl::string_view header = bytes.substr(sizeof(preamble), preamble.header_size);
  absl::StatusOr<Program> program =
      (preamble.version == 1 ? ReadVersion1 : ReadHeader)(header, weights);
  WEFT_RETURN_IF_ERROR(
      Annotate(program.ok() ? Validate(*program) : program.status(), "the file is damaged"));
  return program;
}

}  // namespace

bool LooksLikeProgram(absl::string_view bytes) {
  return absl::StartsWith(bytes, absl::string_view(format::kMagic.data(), format::kMagic.size()));
}

absl::StatusOr<Program> ParseProgram(const SharedBytes& file) { return Parse(file, false); }

absl::StatusOr<Program> ReadProgram(const std::string& path) {
  WEFT_ASSIGN_OR_RETURN(const InputFile file, InputFile::Open(path));
  return ReadProgram(file);
}

absl::StatusOr<Program> ReadProgram(const InputFile& file) {
  WEFT_ASSIGN_OR_RETURN(SharedBytes bytes, file.Read(0, format::kMagic.size()));
  if (LooksLikeProgram(bytes.view)) {
    WEFT_ASSIGN_OR_RETURN(bytes, file.Read());
  }
  return Annotate(Parse(bytes, /*carve=*/true), file.name());
}

}  // namespace weft
