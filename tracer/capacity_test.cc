// What many traces of one function cost, and what its user is told of them.
#include <set>

#include "weft/ir/graph.h"
#include "weft/testing/status_matchers.h"
#include "weft/tracer/jit.h"
#include "weft/tracer/test_tensors.h"

namespace weft {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

// Of 80 calls over 40 values. The first argument's length changes too, which is harmless.
template <typename Body>
std::vector<std::string> Notices(Body body, JitOptions::Parameter second = {"n"}) {
  std::vector<std::string> notices;
  const auto f = Jit(InterpreterBackend(), body,
                     {.parameters = {{"x"}, std::move(second)},
                      .on_notice = [&](const std::string& notice) { notices.push_back(notice); }});
  for (int call = 0; call < 80; ++call) {
    const int n = call % 40;
    EXPECT_EQ(ValuesOf(f(Counting({2 + call % 3}), n))[1], 1 + n);
  }
  return notices;
}

auto OneNotice(const char* cause, const char* remedy) {
  return ElementsAre(AllOf(HasSubstr("capacity of 32"), HasSubstr(cause), HasSubstr(remedy)));
}

TEST(CapacityTest, TheNoticeNamesTheGuardAndItsRemedy) {
  EXPECT_THAT(Notices([](const Tensor& x, int n) { return x + n; }),
              OneNotice("32 of its 33 traces are due to n (n == 31 no longer holds: n is 32)",
                        "declare the parameter as weft::SymInt"));
  EXPECT_THAT(Notices([](const Tensor& x, double n) { return x + n; }),
              OneNotice("due to n (n: was 31, now 32", "scalar weft::Tensor"));
  EXPECT_THAT(Notices([](const Tensor& x, const SymInt& n) { return x + n.value(); }),
              OneNotice("due to n (", "value()"));
  EXPECT_THAT(
      Notices([](const Tensor& x, const SymInt& n) { return x + n; }, {"n", {{0, Mark::Static()}}}),
      OneNotice("due to n (", "Remove its Mark::Static()"));
  EXPECT_THAT(Notices([](Tensor x, const SymInt& n) {
                for (int i = 0; i < n; ++i) x = x + 1;
                return x;
              }),
              OneNotice("due to n (", "weft::While"));
}

TEST(CapacityTest, TheRemediesWork) {
  EXPECT_THAT(Notices([](const Tensor& x, const SymInt& n) { return x + n; }), IsEmpty());
  EXPECT_THAT(Notices([](const Tensor& x, const SymInt& n) {
                return While(n, x, [](const SymInt&, const Tensor& y) { return y + 1; });
              }),
              IsEmpty());
}

TEST(CapacityTest, PiecesBetweenBreaksAreExplainedToo) {
  EXPECT_THAT(
      Notices([](const Tensor& x, int n) { return x + n + Take(x, 0).ReadFloat().value(); }),
      OneNotice("due to n (", "declare the parameter as weft::SymInt"));
  EXPECT_THAT(
      Notices([](const Tensor& x, const SymInt& n) {
        return x +
               Take(Arange(Cast(n, DType::kI64).ReadInt()->value() + 1), -1).ReadFloat().value();
      }),
      OneNotice("due to a graph break (a new piece up to", "depends on what it reads"));
}

TEST(CapacityTest, ByDefaultTheNoticeGoesToStderr) {
  const auto f = Jit(InterpreterBackend(), [](const Tensor& x) { return x; }, {.capacity = 1});
  testing::internal::CaptureStderr();
  for (const Dims& dims : {Dims{1}, Dims{1, 1}, Dims{1}}) EXPECT_OK(f(Counting(dims)));
  const std::string text = testing::internal::GetCapturedStderr();
  EXPECT_THAT(text, AllOf(HasSubstr("weft: note: "), HasSubstr("new dtypes, ranks")));
  EXPECT_EQ(std::ranges::count(text, '\n'), 1);
}

TEST(CapacityTest, TracesHoldEqualConstantsOnceOnTheHost) {
  // Each recording makes both anew, and they differ only in their last elements.
  const auto f = Jit(InterpreterBackend(), [](const Tensor& x, int n) {
    HostTensor other = Counting({1000}).Read().value();
    other.SetInt(999, 0);
    return (x + Tensor(other) - Counting({1000})) * n;
  });
  std::set<const void*> places;
  for (int n = 1; n <= 10; ++n) {
    EXPECT_EQ(ValuesOf(f(Counting({1}), n)).back(), -999 * n);
    const auto graph = f.GraphFor(Counting({1}), n).value();
    for (const ir::Node& node : graph->nodes()) {
      if (node.value.size() == 1000) places.insert(node.value.bytes().data());
    }
  }
  EXPECT_EQ(f.stats().traces, 10);
  EXPECT_EQ(places.size(), 2);
}

}  // namespace
}  // namespace weft
