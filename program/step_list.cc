#include "weft/program/step_list.h"

#include <algorithm>

#include "weft/program/limits.h"
#include "weft/support/scanner.h"
#include "weft/support/status.h"

namespace weft {

namespace {

using Role = StepList::Role;

absl::Status ValidateSizes(const StepList& list) {
  const auto all_valid = [](absl::Span<const Expr> exprs) {
    return std::ranges::all_of(exprs, &Expr::valid);
  };
  const auto error = [](const std::string& what) {
    return Invalid("a size of ", what, " overflows or is too complex");
  };
  for (const StepList::Tensor& tensor : list.tensors) {
    if (!all_valid({tensor.size, tensor.height, tensor.width})) return error(Quote(tensor.name));
  }
  for (const StepList::Step& step : list.steps) {
    if (!all_valid(step.scalars) || !all_valid(step.wide_scalars) ||
        !all_valid({step.work_items, step.flops, step.bands.value_or(1)}))
      return error(Quote(step.label));
  }
  for (const StepList::Image& image : list.images) {
    if (!all_valid({image.height, image.width})) return error("an image");
  }
  return all_valid(list.index_extents) ? absl::OkStatus() : error("a tensor");
}

absl::Status ValidateTensors(const StepList& list) {
  for (const StepList::Tensor& tensor : list.tensors) {
    if (tensor.role == Role::kWeight && !tensor.computed &&
        tensor.size != std::ssize(tensor.data.view)) {
      return Invalid("weight ", Quote(tensor.name), " does not have its size");
    }
    const bool has_image = tensor.is_texture() && tensor.role == Role::kActivation;
    if (has_image ? tensor.image < 0 || tensor.image >= std::ssize(list.images)
                  : tensor.image != -1) {
      return Invalid(Quote(tensor.name), " lacks its image, or has one that it should not");
    }
    if (tensor.is_texture() &&
        (tensor.size != tensor.height * tensor.width * 4 * SizeOf(tensor.dtype) ||
         (!has_image && tensor.role != Role::kWeight) ||
         (tensor.dtype != DType::kF32 && tensor.dtype != DType::kF16))) {
      return Invalid(Quote(tensor.name), " cannot be the texture that it says it is");
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status Validate(const StepList& list, size_t kernels) {
  WEFT_RETURN_IF_ERROR(ValidateSizes(list));
  WEFT_RETURN_IF_ERROR(ValidateTensors(list));
  const auto is_tensor = [&](int i) { return i >= 0 && i < std::ssize(list.tensors); };
  for (const int input : list.inputs) {
    if (!is_tensor(input) || list.tensors[input].role != Role::kInput)
      return Invalid("an input has no tensor, or one of the wrong role");
  }
  for (const StepList::Output& output : list.outputs) {
    if (!is_tensor(output.tensor) || list.tensors[output.tensor].role == Role::kActivation)
      return Invalid("an output has no tensor, or one of the wrong role");
  }
  for (const StepList::Step& step : list.steps) {
    if (static_cast<size_t>(step.kernel) >= kernels || step.tensors.empty() ||
        !std::ranges::all_of(step.tensors, is_tensor)) {
      return Invalid("step ", Quote(step.label), " lacks its kernel or a tensor");
    }
  }
  if (ArenaBuffers(list).size() != list.plan.block_of.size())
    return Invalid("the plan does not cover the activations");
  return planner::Placer::Create(list.plan).status();
}

size_t EndOfRun(const StepList& list, size_t first) {
  const auto& steps = list.steps;
  size_t end = first + 1;
  while (steps[first].bands && end < steps.size() && steps[end].bands && !steps[end].starts_bands)
    ++end;
  return end;
}

std::vector<planner::Buffer> TensorBuffers(const StepList& list) {
  std::vector<planner::Buffer> buffers;
  buffers.reserve(list.tensors.size());
  for (const StepList::Tensor& tensor : list.tensors) {
    buffers.push_back({.name = tensor.name,
                       .size = tensor.size,
                       .alignment = kTensorAlignment,
                       .scope = tensor.is_texture() ? 1 : 0,
                       .dtype = static_cast<int>(tensor.dtype)});
  }
  std::vector<bool> touched(buffers.size());
  for (size_t first = 0, end = 0; first < list.steps.size(); first = end) {
    end = EndOfRun(list, first);
    for (size_t step = first; step < end; ++step) {
      for (const int tensor : list.steps[step].tensors) {
        if (!touched[tensor]) buffers[tensor].first_use = static_cast<int64_t>(first);
        touched[tensor] = true;
        buffers[tensor].last_use = static_cast<int64_t>(end) - 1;
      }
    }
  }
  return buffers;
}

std::vector<planner::Buffer> ArenaBuffers(const StepList& list) {
  std::vector<planner::Buffer> buffers = TensorBuffers(list, StepList::Role::kActivation);
  std::erase_if(buffers, [](const planner::Buffer& buffer) { return buffer.scope != 0; });
  return buffers;
}

std::vector<planner::Buffer> TensorBuffers(const StepList& list, StepList::Role role) {
  std::vector<planner::Buffer> all = TensorBuffers(list);
  std::vector<planner::Buffer> chosen;
  for (size_t i = 0; i < all.size(); ++i) {
    if (list.tensors[i].role == role) chosen.push_back(std::move(all[i]));
  }
  return chosen;
}

}  // namespace weft
