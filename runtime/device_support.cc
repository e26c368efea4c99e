#include "weft/runtime/device_support.h"

#include <algorithm>
#include <string>
#include <utility>

#include "absl/strings/match.h"
#include "weft/runtime/arguments.h"
#include "weft/runtime/images.h"
#include "weft/support/scanner.h"
#include "weft/support/status.h"

namespace weft {

bool Fits(const opencl::DeviceInfo& device, DType dtype, ImageSides sides) {
  const opencl::ImageShape shape = ShapeOf(dtype, sides);
  return shape.height <= device.max_image_height && shape.width <= device.max_image_width &&
         shape.height * shape.RowBytes(device.image_pitch_alignment) <= device.max_allocation;
}

namespace {

bool TakesTextures(const opencl::DeviceInfo& device, const StepList& list) {
  const auto is_texture = [&](int tensor) { return list.tensors[tensor].is_texture(); };
  return device.images &&
         std::ranges::all_of(list.steps,
                             [&](const StepList::Step& step) {
                               return std::count_if(step.tensors.begin() + 1, step.tensors.end(),
                                                    is_texture) <= device.max_read_images;
                             }) &&
         std::ranges::all_of(list.tensors, [&](const StepList::Tensor& tensor) {
           return !tensor.is_texture() || Fits(device, tensor.dtype,
                                               {tensor.height.AsConstant().value_or(1),
                                                tensor.width.AsConstant().value_or(1)});
         });
}

absl::Status CheckFeatures(const opencl::DeviceInfo& device, const Program& program,
                           const std::string& source) {
  if (!device.fp64 && absl::StartsWith(source, kEnableFp64))
    return Unsupported("the model computes in float64, which ", device.name, " lacks");
  // No name from a model reaches a kernel, so the word can only be the type.
  if (!device.int64 && absl::StrContains(source, "long")) {
    return Unsupported("the model computes with 64-bit integers (long), which ", device.name,
                       " lacks: it has the embedded profile, without cles_khr_int64");
  }
  for (const StepList* list : MainLists(program)) {
    for (const StepList::Step& step : list->steps) {
      if (const int64_t bytes = ArgumentBytes(*list, step); bytes > device.max_argument_bytes) {
        return Unsupported("the kernel for ", Quote(step.label), " has ", bytes,
                           " bytes of arguments, but ", device.name, " allows ",
                           device.max_argument_bytes);
      }
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<bool> FitToDevice(const opencl::DeviceInfo& device, Program& program) {
  const bool in_buffers = std::ranges::any_of(program.regions, [&](const Region& region) {
    return region.fallback && !TakesTextures(device, region.main);
  });
  for (auto& [main, fallback] : program.regions) {
    if (!in_buffers || !fallback) continue;
    main = *std::exchange(fallback, {});
    for (StepList::Tensor& tensor : main.tensors) tensor.scope = StepList::Scope::kBuffer;
  }
  WEFT_RETURN_IF_ERROR(CheckFeatures(
      device, program, SourceOf(program.kernels, KernelsOf(program, /*fallbacks=*/true))));
  return in_buffers;
}

}  // namespace weft
