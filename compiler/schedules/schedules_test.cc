// Each schedule on the device, against the interpreter, at shapes that do not fit its tiles.
#include <string>
#include <vector>

#include "absl/strings/str_replace.h"
#include "weft/ir/text.h"
#include "weft/tensor/dtype_count.h"
#include "weft/testing/device.h"
#include "weft/testing/status_matchers.h"

namespace weft {
namespace {

class ScheduleTest : public testing::TestWithParam<std::string> {
 protected:
  static absl::Status Matches(const std::string& text, const std::vector<Bindings>& shapes) {
    WEFT_ASSIGN_OR_RETURN(const ir::Graph graph, ir::ParseGraph(text));
    return MatchesInterpreter(graph, {GetParam()}, shapes);
  }
};

INSTANTIATE_TEST_SUITE_P(Targets, ScheduleTest, testing::ValuesIn(BuiltInProfileNames()),
                         [](const auto& info) { return info.param; });

TEST(ProfileTest, EveryVectorWidthAndSomeTuningsGiveTheSameResults) {
  const ir::Graph graph = ir::ParseGraph(R"(
    func(%x: f32[1, 9, h, 5]) {
      %w: f32[70, 9, 2, 1] = const random
      %y = conv(%x, %w) {strides = [1, 1], dilations = [1, 1], low = [1, 0], high = [0, 0], groups = 1}
      %z = window_max(%y) {window = [2, 2], strides = [1, 1], dilations = [1, 1], low = [0, 1], high = [1, 0]}
      return %z
    })")
                              .value();
  for (const int lanes : {4, 16})
    EXPECT_OK(MatchesInterpreter(graph, {"cpu", lanes}, {{{"h", 7}}}));
  for (const char* target : {"cpu", "gpu"}) {
    CompileOptions options = {target};
    const std::vector<Tuning::Settings> candidates = TuningCandidates(ProfileFor(options).value());
    for (size_t i = 0; i < candidates.size(); i += 7) {
      options.tuning = ToString(Tuning{target, {{Tuning::kEveryKernel, candidates[i]}}});
      EXPECT_OK(MatchesInterpreter(graph, options, {{{"h", 7}}})) << options.tuning;
    }
  }
}

TEST(ProfileTest, FillsAndCopiesRowsOfHalvesThatStartAnywhere) {
  const ir::Graph graph = ir::ParseGraph(R"(
    func(%x: f32[h, w], %z: f32[w, 2], %updates: f32[1, w], %at: i64[1, w]) {
      %one: f32[] = const [1]
      %rows = pad(%x, %one) {low = [2, 0], high = [2, 0]}
      %copy = scatter(%rows, %updates, %at) {axes = [0, -1], combine = 0}
      %sums = matmul(%copy, %z)
      return %sums
    })")
                              .value();
  for (const int lanes : {8, 16}) {
    CompileOptions options = {"cpu", lanes};
    options.fp16 = true;
    EXPECT_OK(MatchesInterpreter(graph, options, {{{"h", 5}, {"w", 37}}}));
  }
}

TEST_P(ScheduleTest, MatMul) {
  EXPECT_OK(Matches(R"(
    func(%a: f32[b, m, k], %c: f32[b, k, n], %x: f32[m, 19], %i: i32[m, k], %j: i32[k, 5]) {
      %dynamic = matmul(%a, %c)
      %w: f32[19, 37] = const random
      %packed = matmul(%x, %w)
      %flipped = transpose(%packed) {perm = [1, 0]}
      %whole = matmul(%i, %j)
      return %dynamic, %flipped, %whole
    })",
                    {{{"b", 2}, {"m", 13}, {"k", 7}, {"n", 35}},
                     {{"b", 1}, {"m", 1}, {"k", 1}, {"n", 1}},
                     {{"b", 1}, {"m", 401}, {"k", 3}, {"n", 16}},
                     {{"b", 2}, {"m", 3}, {"k", 0}, {"n", 5}},
                     {{"b", 2}, {"m", 0}, {"k", 4}, {"n", 5}}}));
}

TEST_P(ScheduleTest, SiblingProductsAndEveryHeightOfTheLastTile) {
  std::vector<Bindings> shapes;
  for (int m = 1; m <= 7; ++m) shapes.push_back({{"m", m}});
  EXPECT_OK(Matches(R"(
    func(%x: f32[m, 70]) {
      %w1: f32[70, 100] = const random
      %w2: f32[70, 9] = const random
      %w3: f32[70, 140] = const random
      %b: f32[1, 9] = const random
      %bias = broadcast(%b) {shape = [m, 9]}
      %q = matmul(%x, %w1)
      %k = matmul(%x, %w2)
      %biased = add(%bias, %k)
      %v = matmul(%x, %w3)
      return %q, %biased, %v
    })",
                    shapes));
}

// At the small shapes of the other tests, a GPU profile splits every sum that is long enough.
TEST_P(ScheduleTest, ProductsWhoseSumsAreNotSplit) {
  const ir::Graph graph = ir::ParseGraph(R"(
    func(%x: f32[1, 16, h, 5], %a: f32[h, 32], %b: f32[32, n]) {
      %f: f32[33, 16, 2, 1] = const random
      %padded = conv(%x, %f) {strides = [1, 1], dilations = [1, 1], low = [1, 0], high = [0, 0], groups = 1}
      %w: f32[32, 261] = const random
      %wide = matmul(%a, %w)
      %dynamic = matmul(%a, %b)
      return %padded, %wide, %dynamic
    })")
                              .value();
  const CompileOptions options = {
      .target = GetParam(), .tuning = "weft-tuning 1 " + GetParam() + "\n*: least_work_items=0"};
  EXPECT_OK(MatchesInterpreter(graph, options, {{{"h", 14}, {"n", 70}}, {{"h", 1}, {"n", 1}}}));
}

TEST_P(ScheduleTest, OneTensorAsBothOperands) {
  EXPECT_OK(Matches(R"(
    func(%x: f32[32, 64], %q: i8[32, 64], %y: f32[10, 27, 64]) {
      %xt = transpose(%x) {perm = [1, 0]}
      %xx = matmul(%x, %xt)
      %wide: i32[32, 64] = cast(%q)
      %widet = transpose(%wide) {perm = [1, 0]}
      %qq = matmul(%wide, %widet)
      %yt = transpose(%y) {perm = [0, 2, 1]}
      %yy = matmul(%y, %yt)
      return %xx, %qq, %yy
    })",
                    {{}}));
}

TEST_P(ScheduleTest, ProductsWhoseOperandsBothLieAlongTheSum) {
  EXPECT_OK(Matches(R"(
    func(%a: f32[b, m, k], %c: f32[b, 5, k]) {
      %ct = transpose(%c) {perm = [0, 2, 1]}
      %y = matmul(%a, %ct)
      %z = abs(%y)
      return %z
    })",
                    {{{"b", 1}, {"m", 3}, {"k", 4203}},
                     {{"b", 2}, {"m", 35}, {"k", 70}},
                     {{"b", 1}, {"m", 2}, {"k", 5}}}));
}

TEST_P(ScheduleTest, ASumEndsAtEachRowsOwnLength) {
  EXPECT_OK(Matches(R"(
    func(%x: f32[r, n, 5], %lengths: i64[r, 1, 1]) {
      %i: i64[n] = iota()
      %along = reshape(%i) {shape = [1, n, 1]}
      %at = broadcast(%along) {shape = [r, n, 5]}
      %length = broadcast(%lengths) {shape = [r, n, 5]}
      %inside = lt(%at, %length)
      %zero: f32[1, 1, 1] = const [0]
      %zeros = broadcast(%zero) {shape = [r, n, 5]}
      %kept = select(%inside, %x, %zeros)
      %y = reduce_sum(%kept) {axes = [1]}
      return %y
    })",
                    {{{"r", 9}, {"n", 70}}, {{"r", 9}, {"n", 1}}, {{"r", 2}, {"n", 0}}}));
}

TEST_P(ScheduleTest, PadsAndConcatenationsThatCutAcrossVectors) {
  EXPECT_OK(Matches(R"(
    func(%x: f32[2, w], %z: f32[2, 19]) {
      %one: f32[] = const [1]
      %padded = pad(%x, %one) {low = [1, 3], high = [0, 21]}
      %back = slice(%x) {starts = [0, w - 1], steps = [1, -1], shape = [2, w]}
      %joined = concat(%x, %z, %back) {axis = 1}
      return %padded, %joined
    })",
                    {{{"w", 53}}, {{"w", 1}}, {{"w", 32}}}));
}

TEST_P(ScheduleTest, UpdatesThatMeetAreAllMade) {
  EXPECT_OK(Matches(R"(
    func(%x: i32[n], %updates: i32[m], %at: i64[m]) {
      %y = scatter(%x, %updates, %at) {axes = [-1], combine = 1}
      return %y
    })",
                    {{{"n", 50}, {"m", 300}}, {{"n", 50}, {"m", 3}}, {{"n", 50}, {"m", 0}}}));
}

const std::vector<Bindings>& ImageShapes() {
  static const auto* const kShapes = new std::vector<Bindings>{{{"n", 2}, {"h", 11}, {"w", 23}},
                                                               {{"n", 1}, {"h", 1}, {"w", 1}},
                                                               {{"n", 0}, {"h", 4}, {"w", 4}},
                                                               {{"n", 1}, {"h", 16}, {"w", 16}}};
  return *kShapes;
}

TEST_P(ScheduleTest, SmallGroupsAndWideWindows) {
  EXPECT_OK(Matches(R"(
    func(%x: f32[n, 20, h, w]) {
      %f: f32[20, 4, 3, 3] = const random
      %fours = conv(%x, %f) {strides = [1, 1], dilations = [1, 1], low = [1, 1], high = [1, 1], groups = 5}
      %g: f32[20, 2, 1, 3] = const random
      %pairs = conv(%fours, %g) {strides = [2, 2], dilations = [1, 2], low = [0, 3], high = [0, 2], groups = 10}
      %sums = window_sum(%pairs) {window = [5, 9], strides = [1, 2], dilations = [1, 1], low = [2, 4], high = [2, 4]}
      %few = slice(%pairs) {starts = [0, 0, 0, 0], steps = [1, 1, 1, 1], shape = [n, 3, (h + 1) // 2, (w + 2) // 2]}
      %peaks = window_max(%few) {window = [7, 7], strides = [1, 1], dilations = [1, 1], low = [3, 3], high = [3, 3]}
      return %sums, %peaks
    })",
                    ImageShapes()));
}

TEST_P(ScheduleTest, PartsOfAConcatenationAreMadeInPlace) {
  const std::string text = R"(
    func(%x: f32[n, 3, h, w]) {
      %f: f32[10, 3, 1, 1] = const random
      %a = conv(%x, %f) {strides = [1, 1], dilations = [1, 1], low = [0, 0], high = [0, 0], groups = 1}
      %first = slice(%a) {starts = [0, 0, 0, 0], steps = [1, 1, 1, 1], shape = [n, 4, h, w]}
      %second = slice(%a) {starts = [0, 4, 0, 0], steps = [1, 1, 1, 1], shape = [n, 6, h, w]}
      %pooled = window_max(%second) {window = [2, 2], strides = [1, 1], dilations = [1, 1], low = [0, 1], high = [1, 0]}
      %b = add(%pooled, %second)
      %all = concat(%first, %second, %x, %b, %b) {axis = 1}
      %g: f32[7, 25, 1, 1] = const random
      %y = conv(%all, %g) {strides = [1, 1], dilations = [1, 1], low = [0, 0], high = [0, 0], groups = 1}
      return %y
    })";
  EXPECT_OK(Matches(text, ImageShapes()));
  ASSERT_OK_AND_ASSIGN(const Program program, CompileText(text, GetParam()));
  const auto& [main, fallback] = program.regions[0];
  EXPECT_EQ(TensorBuffers(fallback.value_or(main), StepList::Role::kActivation).size(), 1);
}

TEST_P(ScheduleTest, NothingWritesOverAConcatenationWhosePartIsStillToBeRead) {
  EXPECT_OK(Matches(R"(
    func(%x: f32[n, 6]) {
      %w: f32[6, 6] = const random
      %part = matmul(%x, %w)
      %whole = concat(%part, %x) {axis = 1}
      %v: f32[12, 12] = const random
      %product = matmul(%whole, %v)
      %top = reduce_max(%product) {axes = [1]}
      %tops = broadcast(%top) {shape = [n, 12]}
      %shifted = sub(%whole, %tops)
      %u: f32[12, 6] = const random
      %narrow = matmul(%shifted, %u)
      %y = add(%narrow, %part)
      return %y
    })",
                    {{{"n", 5}}}));
}

TEST_P(ScheduleTest, Conv) {
  EXPECT_OK(Matches(R"(
    func(%x: f32[n, 3, h, w], %given: f32[5, 18, 1, 2]) {
      %w1: f32[20, 3, 5, 5] = const random
      %stem = conv(%x, %w1) {strides = [2, 1], dilations = [1, 1], low = [2, 1], high = [2, 3], groups = 1}
      %w2: f32[18, 10, 3, 3] = const random
      %grouped = conv(%stem, %w2) {strides = [1, 2], dilations = [2, 1], low = [2, 1], high = [2, 1], groups = 2}
      %last = conv(%grouped, %given) {strides = [1, 1], dilations = [1, 1], low = [0, 1], high = [0, 0], groups = 1}
      return %last
    })",
                    ImageShapes()));
}

TEST_P(ScheduleTest, DepthwiseAndPooling) {
  EXPECT_OK(Matches(R"(
    func(%x: f32[n, 11, h, w]) {
      %w1: f32[22, 1, 3, 3] = const random
      %doubled = conv(%x, %w1) {strides = [1, 1], dilations = [1, 2], low = [1, 2], high = [1, 2], groups = 11}
      %w2: f32[22, 1, 1, 9] = const random
      %long = conv(%doubled, %w2) {strides = [2, 1], dilations = [1, 1], low = [0, 4], high = [0, 4], groups = 22}
      %most = window_max(%long) {window = [3, 3], strides = [2, 2], dilations = [1, 1], low = [1, 1], high = [1, 1]}
      return %most
    })",
                    ImageShapes()));
}

TEST_P(ScheduleTest, WinogradAndNormalisation) {
  EXPECT_OK(Matches(R"(
    func(%x: f32[n, 34, h, w]) {
      %w: f32[35, 34, 3, 3] = const random
      %y = conv(%x, %w) {strides = [1, 1], dilations = [1, 1], low = [1, 1], high = [1, 1], groups = 1}
      %most = reduce_max(%y) {axes = [2, 3]}
      %spread = broadcast(%most) {shape = [n, 35, h, w]}
      %below = sub(%y, %spread)
      %flipped = slice(%below) {starts = [0, 0, 0, w - 1], steps = [1, 1, 1, -1], shape = [n, 35, h, w]}
      %sum = reduce_sum(%flipped) {axes = [1]}
      return %sum, %flipped
    })",
                    {{{"n", 2}, {"h", 3}, {"w", 5}}, {{"n", 1}, {"h", 1}, {"w", 1}}}));
}

TEST_P(ScheduleTest, ReductionsAndScans) {
  EXPECT_OK(Matches(R"(
    func(%x: f32[a, b, c]) {
      %inner = reduce_sum(%x) {axes = [2]}
      %outer = reduce_max(%x) {axes = [0, 1]}
      %both = reduce_min(%x) {axes = [0, 2]}
      %running = cumsum(%x) {axis = 1}
      return %inner, %outer, %both, %running
    })",
                    {{{"a", 3}, {"b", 5}, {"c", 37}},
                     {{"a", 1}, {"b", 2}, {"c", 9001}},
                     {{"a", 2}, {"b", 3}, {"c", 0}},
                     {{"a", 0}, {"b", 3}, {"c", 17}}}));
}

TEST_P(ScheduleTest, SoftmaxAcrossRowsThatEndInPartOfAVector) {
  for (const char* width : {"3", "w"}) {
    EXPECT_OK(Matches(absl::StrReplaceAll(R"(
      func(%x: f32[n, h, $w]) {
        %peak = reduce_max(%x) {axes = [1]}
        %peaks = broadcast(%peak) {shape = [n, h, $w]}
        %below = sub(%x, %peaks)
        %weights = exp(%below)
        %total = reduce_sum(%weights) {axes = [1]}
        %totals = broadcast(%total) {shape = [n, h, $w]}
        %y = div(%weights, %totals)
        %sums = reduce_sum(%y) {axes = [0]}
        return %sums
      })",
                                          {{"$w", width}}),
                      {{{"n", 2}, {"h", 70}, {"w", 7}}, {{"n", 3}, {"h", 2}, {"w", 1}}}));
  }
}

TEST_P(ScheduleTest, SoftmaxOfRowsWithFewerVectorsThanAGroupHasItems) {
  EXPECT_OK(Matches(R"(
    func(%x: f32[5, 70]) {
      %peak = reduce_max(%x) {axes = [1]}
      %peaks = broadcast(%peak) {shape = [5, 70]}
      %below = sub(%x, %peaks)
      %weights = exp(%below)
      %total = reduce_sum(%weights) {axes = [1]}
      %totals = broadcast(%total) {shape = [5, 70]}
      %y = div(%weights, %totals)
      return %y
    })",
                    {{}}));
}

TEST_P(ScheduleTest, ALongSumKeepsItsPrecision) {
  EXPECT_OK(Matches(R"(
    func(%x: f32[n]) {
      %c: f32[1] = const [0.1]
      %tenths = broadcast(%c) {shape = [4000000 * n]}
      %sum = reduce_sum(%tenths) {axes = [0]}
      return %sum
    })",
                    {{{"n", 4}}}));
}

TEST_P(ScheduleTest, ViewsAndGathers) {
  EXPECT_OK(Matches(R"(
    func(%x: f32[n, 5], %row: f32[m, 5], %mask: bool[n, 5], %at: i64[n, 5], %fill: f32[]) {
      %rows = broadcast(%row) {shape = [n, 5]}
      %chosen = select(%mask, %x, %rows)
      %picked = gather(%chosen, %at) {axes = [0, -1]}
      %joined = concat(%picked, %x, %rows) {axis = 1}
      %padded = pad(%joined, %fill) {low = [1, 2], high = [m, 0]}
      %flat = reshape(%padded) {shape = [17 * (n + m + 1)]}
      %back = slice(%flat) {starts = [17 * (n + m) + 16], steps = [-3], shape = [5 * n]}
      %sizes: i64[9] = dims {values = [n, m, 3, n * m, 0, -n, n // 2, n % 2, 8]}
      return %back, %sizes, %x, %fill
    })",
                    {{{"n", 7}, {"m", 7}}, {{"n", 9}, {"m", 1}}, {{"n", 0}, {"m", 1}}}));
}

TEST_P(ScheduleTest, ScattersAndSorts) {
  EXPECT_OK(Matches(R"(
    func(%x: f32[n, m], %updates: f32[n, m], %at: i64[n, m]) {
      %first = sort(%at) {count = m // 2, descending = 1}
      %order = sort(%x) {count = m, descending = 0}
      %put = scatter(%x, %updates, %order) {axes = [0, -1], combine = 0}
      %added = scatter(%put, %updates, %at) {axes = [0, -1], combine = 1}
      return %first, %added
    })",
                    {{{"n", 3}, {"m", 37}}, {{"n", 1}, {"m", 4}}, {{"n", 2}, {"m", 0}}}));
}

TEST_P(ScheduleTest, QuantisedWeightsStayPacked) {
  const std::string text = R"(
    func(%x: f32[n, 30]) {
      %bytes: i8[43, 30] = const random
      %scales: f32[43, 1] = const random
      %wide: f32[43, 30] = cast(%bytes)
      %spread = broadcast(%scales) {shape = [43, 30]}
      %scaled = mul(%wide, %spread)
      %w = transpose(%scaled) {perm = [1, 0]}
      %y = matmul(%x, %w)
      return %y
    })";
  EXPECT_OK(Matches(text, {{{"n", 1}}, {{"n", 19}}}));
  const Program program = CompileText(text, GetParam()).value();
  for (const StepList::Tensor& tensor : program.regions[0].main.tensors)
    EXPECT_LT(tensor.size.AsConstant().value_or(0), 43 * 30 * 2) << tensor.name;
}

TEST_P(ScheduleTest, EveryDType) {
  // One kernel for each dtype, which uses every op that takes all of them.
  std::string inputs;
  std::string body;
  std::string outputs;
  for (int i = 1; i < kDTypeCount; ++i) {
    const std::string type(ShortName(static_cast<DType>(i)));
    if (type == "f64" && !TestDevice()->info().fp64) continue;
    const auto typed = [&](const char* text) { return absl::StrReplaceAll(text, {{"T", type}}); };
    inputs += typed(", %aT: T[n], %bT: T[n]");
    body += typed(R"(
      %ltT = lt(%aT, %bT)
      %eqT = eq(%aT, %bT)
      %notT = not(%eqT)
      %bothT = xor(%ltT, %flag)
      %pickT = and(%bothT, %notT)
      %maxT = max(%aT, %bT)
      %negT = neg(%bT)
      %absT = abs(%negT)
      %mulT = mul(%maxT, %absT)
      %oneT: T[n] = cast(%ltT))");
    body += typed(IsFloat(static_cast<DType>(i)) ? "\n%rT = add(%oneT, %aT)\n" : R"(
      %zeroT = sub(%bT, %bT)
      %noneT = eq(%bT, %zeroT)
      %fillT: T[n] = cast(%noneT)
      %byT = or(%bT, %fillT)
      %divT = div(%aT, %byT)
      %remT = rem(%mulT, %byT)
      %powT = pow(%aT, %bT)
      %sT = add(%divT, %remT)
      %tT = sub(%sT, %powT)
      %rT = or(%tT, %oneT))");
    body += typed("\n%yT = select(%pickT, %mulT, %rT)\n");
    outputs += typed(", %yT");
  }
  EXPECT_OK(
      Matches("func(%flag: bool[n]" + inputs + ") {" + body + "return %picki8" + outputs + "}",
              {{{"n", 203}}}));
}

}  // namespace
}  // namespace weft
