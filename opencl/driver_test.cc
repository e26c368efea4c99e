#include "weft/opencl/driver.h"

#include "weft/testing/status_matchers.h"

namespace weft::opencl {
namespace {

TEST(DriverTest, SaysWhyALibraryWillNotDo) {
  EXPECT_THAT(LoadDriver("libNoSuchOpenCL.so"), FailsWith("libNoSuchOpenCL.so"));
  EXPECT_THAT(LoadDriver("libm.so.6"), FailsWith("is not OpenCL 1.2"));
}

}  // namespace
}  // namespace weft::opencl
