#include "weft/harness/peaks.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <string>

#include "absl/strings/str_cat.h"
#include "weft/opencl/queue.h"
#include "weft/support/status.h"

namespace weft {

namespace {

// Both write their result only if it is a value that it never is, which no compiler can know.
constexpr const char* kSource = R"(
#define EACH(F) F(0) F(1) F(2) F(3) F(4) F(5) F(6) F(7) F(8) F(9) F(10) F(11)
#define DECLARE(i) VECTOR a##i = (VECTOR)(get_global_id(0) + i) + lanes;
#define STEP(i) a##i = a##i * x + y;
#define ADD(i) + a##i

__kernel void arithmetic(__global VECTOR* data, int trips, int never) {
  const VECTOR lanes = data[0], x = data[1] + 0.5f, y = data[2] + 1.0f;
  EACH(DECLARE)
  for (int i = 0; i < trips; ++i) { EACH(STEP) EACH(STEP) EACH(STEP) EACH(STEP) }
  if (never) data[get_global_id(0)] = lanes EACH(ADD);
}

__kernel void traffic(__global VECTOR* data, int trips, int never) {
  __global const VECTOR* p = data + get_global_id(0) * (IN_RUNS ? 4 * trips : 1);
  const size_t step = IN_RUNS ? 1 : get_global_size(0);
  VECTOR sum = 0.0f;
  for (int i = 0; i < trips; ++i, p += 4 * step) sum += (p[0] + p[step]) + (p[2 * step] + p[3 * step]);
  if (any(sum == (float)never - 1.0f)) data[0] = sum;
}
)";
constexpr int64_t kMultiplyAddsInATrip = 48;
constexpr int64_t kLoadsInATrip = 4;

class Timer {
 public:
  Timer(opencl::Device& device, opencl::Queue& queue, const opencl::Module& module, cl_mem data,
        int group)
      : device_(device), queue_(queue), module_(module), data_(data), group_(group) {}

  // The least of a few launches, in milliseconds.
  absl::StatusOr<double> Best(const std::string& name, int64_t items, int64_t trips) {
    WEFT_ASSIGN_OR_RETURN(opencl::Kernel kernel, device_.CreateKernel(module_, name, group_));
    WEFT_RETURN_IF_ERROR(kernel.SetArgument(0, data_));
    WEFT_RETURN_IF_ERROR(kernel.SetArgument(1, static_cast<int32_t>(trips)));
    WEFT_RETURN_IF_ERROR(kernel.SetArgument(2, int32_t{0}));
    double best = INFINITY;
    for (int i = 0; i < 6; ++i) {
      opencl::Event event;
      WEFT_RETURN_IF_ERROR(queue_.Launch(kernel, items, group_, &event));
      WEFT_RETURN_IF_ERROR(queue_.Finish());
      WEFT_ASSIGN_OR_RETURN(const double milliseconds, queue_.Milliseconds(event));
      best = std::min(best, std::max(milliseconds, 1e-6));
    }
    return best;
  }

 private:
  opencl::Device& device_;
  opencl::Queue& queue_;
  const opencl::Module& module_;
  cl_mem data_;
  int group_;
};

// The greatest power of two that is no more than `n`, or 1.
int64_t PowerOfTwo(int64_t n) {
  return static_cast<int64_t>(std::bit_floor<uint64_t>(std::max<int64_t>(n, 1)));
}

}  // namespace

absl::StatusOr<Peaks> MeasurePeaks(opencl::Device& device) {
  const opencl::DeviceInfo& info = device.info();
  // A core reads a run of its own, in its widest vectors. A GPU's neighbouring items read
  // neighbours.
  const bool is_cpu = info.type == opencl::DeviceInfo::Type::kCpu;
  const int64_t lanes = is_cpu ? std::clamp<int64_t>(PowerOfTwo(info.float_lanes), 4, 16) : 4;
  const auto group =
      static_cast<int>(is_cpu ? 1 : std::min<int64_t>(PowerOfTwo(info.max_work_group_size), 64));
  const int64_t bytes =
      PowerOfTwo(std::min({int64_t{256} << 20, info.max_allocation, info.global_memory / 4}));
  WEFT_ASSIGN_OR_RETURN(
      const opencl::Module module,
      device.Build(kSource, absl::StrCat("-DVECTOR=float", lanes, " -DIN_RUNS=", is_cpu)));
  WEFT_ASSIGN_OR_RETURN(opencl::Queue queue, opencl::Queue::Create(device, /*profiling=*/true));
  WEFT_ASSIGN_OR_RETURN(const opencl::Buffer data, device.Allocate(bytes));
  WEFT_RETURN_IF_ERROR(queue.Fill(data.get(), 0, bytes, 0));
  Timer timer(device, queue, module, data.get(), group);

  Peaks peaks;
  // Launches grow until they are long enough to time, and stay far below any watchdog's limit.
  const int64_t items = std::max<int64_t>(info.compute_units, 1) * (is_cpu ? 64 : 2048);
  double milliseconds = 0;
  for (int64_t trips = 16; milliseconds < 20 && trips < (1 << 24); trips *= 2) {
    WEFT_ASSIGN_OR_RETURN(milliseconds, timer.Best("arithmetic", items, trips));
    peaks.gflop_per_s =
        static_cast<double>(2 * kMultiplyAddsInATrip * lanes * items * trips) / milliseconds * 1e-6;
  }
  const int64_t trip_bytes = kLoadsInATrip * lanes * 4;
  const int64_t readers = std::min(is_cpu ? 256 : int64_t{1} << 20, bytes / trip_bytes);
  WEFT_ASSIGN_OR_RETURN(milliseconds, timer.Best("traffic", readers, bytes / trip_bytes / readers));
  peaks.gb_per_s = static_cast<double>(bytes) / milliseconds * 1e-6;
  return peaks;
}

}  // namespace weft
