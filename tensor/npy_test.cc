#include "weft/tensor/npy.h"

#include "weft/tensor/dtype_count.h"
#include "weft/tensor/random.h"
#include "weft/testing/status_matchers.h"

namespace weft {
namespace {

absl::StatusOr<HostTensor> Parse(const std::string& header, const std::string& data,
                                 char version = 1) {
  std::string prefix = {version, 0, static_cast<char>(header.size()), 0};
  if (version > 1) prefix.append(2, '\0');
  return ParseNpy(SharedBytes::FromString("\x93NUMPY" + prefix + header + data));
}

TEST(NpyTest, RoundTripsEveryDType) {
  const std::string path = testing::TempDir() + "t.npy";
  for (int i = 0; i < kDTypeCount; ++i) {
    for (const Dims& dims : {Dims{}, Dims{3}, Dims{2, 0}, Dims{2, 3, 4}}) {
      ASSERT_OK_AND_ASSIGN(const HostTensor tensor,
                           RandomTensor(static_cast<DType>(i), dims, i, 0, 9));
      ASSERT_OK(WriteNpy(path, tensor));
      EXPECT_EQ(ReadNpy(path).value(), tensor);
    }
  }
}

TEST(NpyTest, ReadsFortranOrderAndBigEndianInEachVersion) {
  for (const char version : {1, 2, 3}) {
    ASSERT_OK_AND_ASSIGN(const HostTensor tensor,
                         Parse("{'descr': '>i2', 'fortran_order': True, 'shape': (2, 3), }\n",
                               {0, 1, 0, 4, 0, 2, 0, 5, 0, 3, 1, 0}, version));
    EXPECT_EQ(tensor, HostTensor::OfInts(DType::kI16, {1, 2, 3, 4, 5, 256}).Reshaped({2, 3}));
  }
}

TEST(NpyTest, NamesWhatIsWrong) {
  EXPECT_THAT(ParseNpy(SharedBytes::FromString("hello")), FailsWith("not a .npy file"));
  EXPECT_THAT(Parse("{'descr': '<f4', 'fortran_order': False, 'shape': (2,)}", "1234"),
              FailsWith("takes 8 bytes, but there are 4"));
  EXPECT_THAT(Parse("{'descr': '<U3', 'fortran_order': False, 'shape': ()}", ""),
              FailsWith("\"<U3\""));
  EXPECT_THAT(Parse("{'descr': '<f4', 'fortran_order': False}", "1234"),
              FailsWith("lacks 'shape'"));
}

}  // namespace
}  // namespace weft
