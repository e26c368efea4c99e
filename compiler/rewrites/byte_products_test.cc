#include "weft/compiler/rewrites/byte_products.h"

#include "weft/testing/graphs.h"
#include "weft/testing/status_matchers.h"

namespace weft::compiler {
namespace {

std::string ProductOf(const std::string& operands, const std::string& result) {
  return "func(%a: " + operands + "[n, 4], %b: " + operands + R"([4, 2]) {
    %x: i32[n, 4] = cast(%a)
    %y: i32[4, 2] = cast(%b)
    %p = matmul(%x, %y)
    %r: )" +
         result + "[n, 2] = cast(%p) return %r }";
}

TEST(ByteProductsTest, MultipliesFloatsWhereTheResultIsOnlyCastToOne) {
  EXPECT_THAT(RunPass(MultiplyBytesAsFloats, ProductOf("u8", "f32")), IsGraph(R"(
    func(%a: u8[n, 4], %b: u8[4, 2]) {
      %x: i32[n, 4] = cast(%a)
      %y: i32[4, 2] = cast(%b)
      %4: f32[n, 4] = cast(%x)
      %5: f32[4, 2] = cast(%y)
      %p = matmul(%4, %5)
      return %p
    })"));
}

TEST(ByteProductsTest, LeavesWiderOperandsAndIntegerResults) {
  for (const std::string& text : {ProductOf("i16", "f32"), ProductOf("u8", "i64")})
    EXPECT_THAT(RunPass(MultiplyBytesAsFloats, text), IsGraph(text));
}

}  // namespace
}  // namespace weft::compiler
