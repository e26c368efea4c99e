#include "weft/api/text_options.h"

#include "weft/testing/status_matchers.h"

namespace weft {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

TEST(TextOptionsTest, ListsAddUp) {
  OnnxOptions options;
  for (const auto& [name, value] : {std::pair("bounds", "batch=1:8;past + 1=5"),
                                    {"keep_fp32", "*norm*;head"},
                                    {"keep_fp32", "tail"},
                                    {"assume", "min(a, b) >= 2"},
                                    {"storage", "buffer"},
                                    {"state", "auto;h=next_h"},
                                    {"precision", "fp16"}})
    EXPECT_EQ(SetOption(options, name, value), absl::OkStatus());
  EXPECT_EQ(options.import.bounds.at("batch").max, 8);
  EXPECT_EQ(options.import.bounds.at("past + 1").min, 5);
  EXPECT_THAT(options.compile.keep_fp32, ElementsAre("*norm*", "head", "tail"));
  EXPECT_EQ(options.import.assumptions.size(), 1);
  EXPECT_EQ(options.compile.textures, false);
  EXPECT_TRUE(options.compile.fp16);
  EXPECT_TRUE(options.compile.auto_state);
  EXPECT_EQ(options.compile.state.at("h"), "next_h");
}

TEST(TextOptionsTest, ErrorsNameTheOption) {
  const auto message = [](const char* name, const char* value) {
    OnnxOptions options;
    return std::string(SetOption(options, name, value).message());
  };
  EXPECT_THAT(message("precison", "fp16"), HasSubstr("option \"precison\" is not one of target,"));
  EXPECT_EQ(message("precision", "half"), "option precision: \"half\" is not one of fp32, fp16");
  for (const char* bound : {"n", "n=", "=1", "n=3:2", "n=-1", "n=1:2:3"})
    EXPECT_THAT(message("bounds", bound), HasSubstr("is not NAME=N")) << bound;
  EXPECT_THAT(message("ranks", "x=two"), HasSubstr("is not NAME=N"));
  EXPECT_THAT(message("constants", "x"), HasSubstr("is not NAME=FILE"));
  EXPECT_THAT(message("tuning", "missing.txt"), HasSubstr("missing.txt"));
}

}  // namespace
}  // namespace weft
