#include "weft/runtime/weight_store.h"

#include <string>

#include "weft/runtime/loaded_program.h"
#include "weft/runtime/sample_programs.h"
#include "weft/tensor/random.h"
#include "weft/testing/status_matchers.h"

namespace weft {
namespace {

// With this, only the comparison of their bytes keeps weights apart.
uint64_t AlwaysCollides(absl::Span<const absl::string_view>) { return 0; }

// Each call gives the same bytes in new memory, but for the lowest bit of byte `flipped`.
StepList::Tensor Weight(DType dtype, int64_t count, int64_t flipped = -1) {
  std::string bytes(RandomTensor(dtype, {count}, 1, 1, 2).value().bytes());
  if (flipped >= 0) bytes[flipped] ^= 1;
  return {"w", StepList::Role::kWeight, dtype, std::ssize(bytes), SharedBytes::FromString(bytes)};
}

StepList::Tensor Image(DType dtype, int64_t height, int64_t width, int64_t flipped = -1) {
  StepList::Tensor weight = Weight(dtype, height * width * 4, flipped);
  weight.scope = StepList::Scope::kTextureWeight;
  weight.height = height;
  weight.width = width;
  return weight;
}

TEST(WeightStoreTest, EveryByteOfABufferDecides) {
  WeightStore store(TestDevice(), AlwaysCollides);
  constexpr int64_t kCount = 1'100'000;  // More than is compared at once.
  auto first = store.OnDevice(Weight(DType::kF32, kCount)).value();
  EXPECT_EQ(store.OnDevice(Weight(DType::kF32, kCount)).value(), first);
  for (const int64_t flipped : {int64_t{0}, 2 * kCount, 4 * kCount - 1})
    EXPECT_NE(store.OnDevice(Weight(DType::kF32, kCount, flipped)).value(), first) << flipped;
  EXPECT_OK(store.OnDevice(Weight(DType::kF32, 0)));
  EXPECT_EQ(store.device_bytes(), 4 * kCount);
  first.reset();
  EXPECT_EQ(store.device_bytes(), 0);
}

TEST(WeightStoreTest, EveryTexelAndTheSidesOfAnImageDecide) {
  WeightStore store(TestDevice(), AlwaysCollides);
  for (const DType dtype : {DType::kF32, DType::kF16}) {
    const auto first = store.OnDevice(Image(dtype, 3, 7)).value();
    EXPECT_EQ(store.OnDevice(Image(dtype, 3, 7)).value(), first);
    EXPECT_NE(store.OnDevice(Image(dtype, 3, 7, int64_t{83} * SizeOf(dtype))).value(), first);
    EXPECT_NE(store.OnDevice(Image(dtype, 7, 3)).value(), first);
    EXPECT_NE(store.OnDevice(Weight(dtype, 84)).value(), first);
  }
}

TEST(WeightStoreTest, FallbacksWaitOnTheHostOnce) {
  const auto store = std::make_shared<WeightStore>(TestDevice(), AlwaysCollides);
  const auto load = [&] {
    Program program = ChainProgram(2);
    program.regions[0].fallback = ChainProgram(2).regions[0].main;
    return LoadedProgram::Load(TestDevice(), std::move(program), store).value();
  };
  const auto first = load();
  const auto second = load();
  EXPECT_EQ(store->device_bytes(), 2 * 16384);
  const StepList original = ChainProgram(2).regions[0].main;
  for (size_t i = 0; i < original.tensors.size(); ++i) {
    const absl::string_view bytes = ProgramOf(*second).regions[0].fallback->tensors[i].data.view;
    EXPECT_EQ(bytes, original.tensors[i].data.view);
    EXPECT_TRUE(bytes.data() == ProgramOf(*first).regions[0].fallback->tensors[i].data.view.data());
  }
}

TEST(WeightStoreTest, AWeightAboveTheLargestAllocationIsAnError) {
  opencl::DeviceInfo small = TestDevice()->info();
  small.max_allocation = 4096;
  const auto device = opencl::Device::Open(small, {}).value();
  EXPECT_NE(WeightStore::Of(TestDevice()), WeightStore::Of(device));
  EXPECT_THAT(WeightStore::Of(device)->OnDevice(Weight(DType::kF32, 1025)),
              FailsWith("at most 4096"));
}

}  // namespace
}  // namespace weft
