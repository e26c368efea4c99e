#include "weft/compiler/assembly/memory_plan.h"

#include <vector>

#include "weft/planner/images.h"
#include "weft/support/status.h"

namespace weft::compiler {

absl::Status PlanMemory(StepList& list, const Facts& facts, planner::Strategy strategy) {
  WEFT_ASSIGN_OR_RETURN(list.plan, MakePlan({ArenaBuffers(list), facts}, strategy));
  const std::vector<planner::Buffer> lives = TensorBuffers(list);
  std::vector<planner::Image> images;
  std::vector<StepList::Tensor*> textures;
  for (size_t i = 0; i < lives.size(); ++i) {
    StepList::Tensor& tensor = list.tensors[i];
    if (tensor.role != StepList::Role::kActivation || !tensor.is_texture()) continue;
    const int scope = strategy == planner::Strategy::kNone ? static_cast<int>(i) : 0;
    images.push_back({tensor.name, tensor.height, tensor.width, lives[i].first_use,
                      lives[i].last_use, scope, lives[i].dtype});
    textures.push_back(&tensor);
  }
  WEFT_ASSIGN_OR_RETURN(const planner::ImagePlan plan, PlanImages(images, facts));
  for (const planner::Image& image : plan.allocations)
    list.images.push_back({static_cast<DType>(image.dtype), image.height, image.width});
  for (size_t i = 0; i < textures.size(); ++i) textures[i]->image = plan.allocation_of[i];
  return absl::OkStatus();
}

}  // namespace weft::compiler
