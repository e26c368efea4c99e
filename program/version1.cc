#include "weft/program/version1.h"

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "program/version1.pb.h"
#include "weft/support/status.h"

namespace weft {

namespace {

using format::Version1;

// Each part of such a file was built alone. Their kernels' names collide, and their preludes repeat
// each other's functions.
class Converter {
 public:
  explicit Converter(WeightSection& weights) : weights_(weights) {}

  absl::StatusOr<Program> Convert(const Version1& in) && {
    Decoder decoder(in.exprs(), weights_);
    Program program = {in.target(), in.flush_interval()};
    WEFT_ASSIGN_OR_RETURN(program.inputs, Ports(in, in.inputs(), decoder));
    WEFT_ASSIGN_OR_RETURN(program.outputs, Ports(in, in.outputs(), decoder));
    if (in.control().empty()) {
      WEFT_ASSIGN_OR_RETURN(program.regions.emplace_back(), ConvertRegion(in));
    } else {
      program.control = {decoder.Read(in.checks()), in.slots(), decoder.Read(in.control())};
    }
    for (const Version1& region : in.regions()) {
      WEFT_ASSIGN_OR_RETURN(program.regions.emplace_back(), ConvertRegion(region));
      program.flush_interval = region.flush_interval();
    }
    WEFT_RETURN_IF_ERROR(decoder.status());
    program.kernels = std::move(kernels_).Finish();
    return program;
  }

 private:
  static absl::StatusOr<std::vector<Program::Port>> Ports(const Version1& in,
                                                          const Repeated<Version1::Port>& ports,
                                                          Decoder& decoder) {
    std::vector<Program::Port> converted;
    for (const Version1::Port& port : ports) {
      if (port.tensor() < 0 || port.tensor() >= in.tensors_size())
        return Invalid("an input or an output has no tensor");
      converted.push_back({port.name(), decoder.DTypeNamed(in.tensors(port.tensor()).dtype()),
                           decoder.Exprs(port.shape()), port.is_symbol()});
    }
    return converted;
  }

  // Empty lines lie between the functions of a prelude, and within none. They are named by where
  // they were first met, which puts each after those that it calls.
  std::map<std::string, std::string> Functions(absl::string_view prelude) {
    absl::ConsumePrefix(&prelude, kEnableFp64);
    std::map<std::string, std::string> functions;
    for (const absl::string_view part : absl::StrSplit(prelude, "\n\n", absl::SkipEmpty())) {
      const std::string source = absl::StrCat(absl::StripAsciiWhitespace(part), "\n");
      const size_t number = met_.emplace(source, met_.size()).first->second;
      functions[absl::StrFormat("%010d", number)] = source;
    }
    return functions;
  }

  absl::StatusOr<StepList> ConvertSteps(const Version1& in) {
    Decoder decoder(in.exprs(), weights_);
    StepList list = decoder.ReadSteps(in);
    for (const Version1::Port& input : in.inputs()) list.inputs.push_back(input.tensor());
    for (const Version1::Port& output : in.outputs())
      list.outputs.push_back({output.tensor(), decoder.Exprs(output.shape())});
    WEFT_RETURN_IF_ERROR(decoder.status());

    const std::map<std::string, std::string> functions = Functions(in.prelude());
    std::vector<int> numbers;
    for (const format::Kernel& kernel : in.kernels()) {
      absl::string_view source = kernel.source();
      if (!absl::ConsumePrefix(&source, KernelHeading(kernel.name(), kernel.work_group_size())))
        return Invalid("a kernel does not have its name");
      numbers.push_back(
          kernels_.Add({kernel.name().substr(0, kernel.name().rfind('_')), std::string(source),
                        kernel.work_group_size(), functions, in.needs_fp64()}));
    }
    for (StepList::Step& step : list.steps)
      step.kernel = static_cast<size_t>(step.kernel) < numbers.size() ? numbers[step.kernel] : -1;
    return list;
  }

  absl::StatusOr<Region> ConvertRegion(const Version1& in) {
    Region region;
    WEFT_ASSIGN_OR_RETURN(region.main, ConvertSteps(in));
    if (in.has_fallback()) {
      WEFT_ASSIGN_OR_RETURN(region.fallback, ConvertSteps(in.fallback()));
    }
    return region;
  }

  WeightSection& weights_;
  KernelTableBuilder kernels_;
  std::map<std::string, size_t> met_;
};

}  // namespace

absl::StatusOr<Program> ReadVersion1(absl::string_view header, WeightSection& weights) {
  Version1 in;
  if (!in.ParseFromArray(header.data(), static_cast<int>(header.size())))
    return absl::DataLossError("its header cannot be read");
  return Converter(weights).Convert(in);
}

}  // namespace weft
