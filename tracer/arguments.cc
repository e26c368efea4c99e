#include "weft/tracer/arguments.h"

#include <algorithm>
#include <bit>
#include <set>

#include "weft/tracer/recorder.h"

namespace weft::tracer {
namespace {

JitOptions::Parameter ParameterOf(const JitOptions& options, const Argument& argument) {
  JitOptions::Parameter parameter;
  if (argument.parameter < std::ssize(options.parameters))
    parameter = options.parameters[argument.parameter];
  if (parameter.name.empty()) parameter.name = absl::StrCat("arg", argument.parameter);
  return parameter;
}

}  // namespace

Description::Description(const Arguments& arguments) {
  form.reserve(5 * arguments.size());
  sizes.reserve(4 * arguments.size());
  for (const auto& [value, parameter, element, is_plain] : arguments) {
    form.insert(form.end(), {parameter, element, static_cast<int64_t>(value.index())});
    if (const Tensor* tensor = std::get_if<Tensor>(&value)) {
      const Dims& dims = Recorder::DimsOf(*tensor);
      form.insert(form.end(), {static_cast<int64_t>(tensor->dtype()), std::ssize(dims)});
      sizes.insert(sizes.end(), dims.begin(), dims.end());
    } else if (const SymInt* whole = std::get_if<SymInt>(&value)) {
      sizes.push_back(Recorder::ValueOf(*whole));
    } else {
      floats.push_back(std::bit_cast<int64_t>(std::get<double>(value)));
    }
  }
}

std::string InputName(const JitOptions& options, const Argument& argument) {
  const std::string name = ParameterOf(options, argument).name;
  return argument.element < 0 ? name : absl::StrCat(name, "_", argument.element);
}

std::string Label(const JitOptions& options, const Argument& argument) {
  const std::string name = ParameterOf(options, argument).name;
  return argument.element < 0 ? name : absl::StrCat(name, "[", argument.element, "]");
}

absl::StatusOr<std::vector<Size>> SizesOf(const JitOptions& options, const Arguments& arguments) {
  std::set<std::string> taken;
  for (const Argument& argument : arguments) taken.insert(InputName(options, argument));
  std::vector<Size> sizes;
  for (const Argument& argument : arguments) {
    const size_t first = sizes.size();
    const std::string label = Label(options, argument);
    if (const Tensor* tensor = std::get_if<Tensor>(&argument.value)) {
      for (int axis = 0; axis < tensor->rank(); ++axis) {
        std::string symbol = absl::StrCat(InputName(options, argument), "_", axis);
        while (!taken.insert(symbol).second) symbol += "_";
        sizes.push_back({absl::StrCat(label, ".dim(", axis, ")"), symbol});
      }
    } else if (std::holds_alternative<SymInt>(argument.value)) {
      sizes.push_back({label, InputName(options, argument), {}, argument.is_plain});
    }
    const auto rank = static_cast<int>(sizes.size() - first);
    for (const auto& [axis, mark] : ParameterOf(options, argument).marks) {
      if (axis < -rank || axis >= rank)
        return Invalid(label, " has a mark for axis ", axis, ", which it lacks");
      sizes[first + (axis < 0 ? axis + rank : axis)].mark = mark;
    }
  }
  return sizes;
}

std::vector<bool> Promotions::Observe(const Description& call, const std::vector<Size>& sizes,
                                      std::vector<std::string>& reasons) {
  const auto known = std::ranges::find(histories_, call.form, &History::form);
  if (known != histories_.end()) {
    histories_.splice(histories_.begin(), histories_, known);
  } else {
    histories_.push_front({call.form, call.sizes, std::vector<bool>(sizes.size(), false)});
    if (histories_.size() > capacity_) histories_.pop_back();
  }
  History& history = histories_.front();
  for (size_t i = 0; i < sizes.size(); ++i) {
    if (sizes[i].mark) {
      history.dynamic[i] = sizes[i].mark->dynamic;
    } else if (!history.dynamic[i] && history.first[i] != call.sizes[i]) {
      history.dynamic[i] = true;
      reasons.push_back(absl::StrCat(sizes[i].label, ": was ", history.first[i], ", now ",
                                     call.sizes[i], "; now dynamic"));
    }
  }
  return history.dynamic;
}

}  // namespace weft::tracer
