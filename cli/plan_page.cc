#include "weft/cli/plan_page.h"

#include <algorithm>
#include <utility>

#include "weft/planner/drawing.h"
#include "weft/planner/planner.h"
#include "weft/planner/strategy_names.h"
#include "weft/support/status.h"

namespace weft::cli {
namespace {

using Scene = planner::Drawing::Scene;

constexpr int kImageScope = 1;

// Adds the images to a plan of the arena, as the blocks of a scope of their own.
planner::Plan WithImages(planner::Plan plan, const StepList& list, bool shared) {
  const auto first = static_cast<int>(plan.blocks.size());
  const auto add = [&](const Expr& size) {
    const auto block = static_cast<int>(plan.blocks.size());
    plan.blocks.push_back(
        {.name = absl::StrCat("image ", block - first), .size = size, .scope = kImageScope});
    for (std::vector<int>& order : plan.orders) order.push_back(block);
    return block;
  };
  if (shared) {
    for (const StepList::Image& image : list.images)
      add(image.height * image.width * 4 * SizeOf(image.dtype));
  }
  for (const StepList::Tensor& tensor : list.tensors) {
    if (tensor.image >= 0)
      plan.block_of.push_back(shared ? first + tensor.image : add(tensor.size));
  }
  return plan;
}

bool PlaceAlike(const planner::Plan& a, const planner::Plan& b) {
  const auto same = [](const planner::Buffer& x, const planner::Buffer& y) {
    return x.size == y.size && x.first_use == y.first_use && x.last_use == y.last_use;
  };
  return a.block_of == b.block_of && a.orders == b.orders &&
         std::ranges::equal(a.blocks, b.blocks, same);
}

absl::StatusOr<Scene> SceneOf(const StepList& list, const Facts& facts) {
  const planner::Problem arena = {ArenaBuffers(list), facts};
  Scene scene = {.checks = list.checks,
                 .buffers = arena.buffers,
                 .scope_names = {{0, "arena"}, {kImageScope, "images"}}};
  const std::vector<planner::Buffer> lives = TensorBuffers(list);
  for (size_t i = 0; i < lives.size(); ++i) {
    const StepList::Tensor& tensor = list.tensors[i];
    if (tensor.image < 0) continue;
    scene.images[scene.buffers.size()] = {tensor.name, tensor.height, tensor.width};
    scene.buffers.push_back(lives[i]);
  }
  scene.held = scene.buffers;
  for (planner::Buffer& buffer : scene.held) buffer.scope = 0;

  // A file does not say which strategy made its plan.
  scene.plans.emplace_back("as compiled", WithImages(list.plan, list, /*shared=*/true));
  bool named = false;
  for (const auto& [name, strategy] : planner::kStrategies) {
    WEFT_ASSIGN_OR_RETURN(planner::Plan plan, MakePlan(arena, strategy));
    plan = WithImages(std::move(plan), list, strategy != planner::Strategy::kNone);
    if (!named && PlaceAlike(plan, scene.plans[0].second)) {
      scene.plans[0].first = absl::StrCat(name, ", as compiled");
      named = true;
    } else {
      scene.plans.emplace_back(name, std::move(plan));
    }
  }
  return scene;
}

}  // namespace

absl::StatusOr<std::string> PlanPage(const Program& program, const std::string& title,
                                     const Bindings& dims, int64_t max_side) {
  const auto& [main, fallback] = program.regions[0];
  planner::Drawing drawing = {.title = title, .dims = DimNames(program), .start = dims};
  for (const std::string& name : drawing.dims) drawing.facts.Assume(Ge(Expr::Symbol(name), 0));
  // Only the fallback's checks hold in every run.
  for (const Check& check : (fallback ? *fallback : main).checks)
    drawing.facts.Assume(check.condition);
  if (drawing.dims.size() > 1) {  // The first is taken for a batch.
    const Range range = drawing.facts.Bounds(Expr::Symbol(drawing.dims[0]));
    drawing.start.emplace(drawing.dims[0], std::min(std::max<int64_t>(1, range.min), range.max));
  }
  WEFT_ASSIGN_OR_RETURN(drawing.scenes.emplace_back(), SceneOf(main, drawing.facts));
  if (!fallback) return ToHtml(drawing);

  WEFT_ASSIGN_OR_RETURN(drawing.scenes.emplace_back(), SceneOf(*fallback, drawing.facts));
  for (const StepList::Tensor& tensor : main.tensors) {
    if (tensor.is_texture())
      drawing.scenes[0].when.push_back(Le(Max(tensor.width, tensor.height), max_side));
  }
  drawing.scenes[0].caption = absl::StrCat("Every image is within ", max_side,
                                           " texels a side, so the model runs on textures.");
  drawing.scenes[1].caption = absl::StrCat("An image would be above ", max_side,
                                           " texels a side, so the model runs on buffers.");
  return ToHtml(drawing);
}

}  // namespace weft::cli
