// The first launch transforms as many elements as a vector has lanes, by the definition:
//
//     for (int s = 0; s < 8; ++s) sum += x[j + s * vectors] * roots[s];
//     y[j] = sum;
//
// Each later one joins four transforms of `done` vectors into one, or at first two:
//
//     const int k = j % done;
//     const complex8 w = exp(-2 * pi * i * (8 * k + lane) / (32 * done));
//     for each t: v[t] = x[j + t * vectors / 4] * pow(w, t);
//     for each t: y[4 * (j - k) + k + t * done] = dft(v)[t];
#include "weft/compiler/schedules/fourier/stockham.h"

#include <cmath>
#include <numbers>
#include <utility>
#include <vector>

#include "absl/strings/str_join.h"
#include "absl/strings/substitute.h"
#include "weft/compiler/codegen/choices.h"
#include "weft/compiler/schedules/passes.h"
#include "weft/compiler/schedules/sweep.h"

namespace weft::compiler {
namespace {

// Row `s` of the matrix of a transform of `lanes` elements.
Complex Roots(Code& code, DType dtype, int lanes, const Expr& s) {
  const std::string type = RegisterType(dtype, lanes);
  std::vector<std::string> rows;
  for (int row = 0; row < 2 * lanes; ++row) {
    std::vector<std::string> elements;
    for (int lane = 0; lane < lanes; ++lane) {
      const double angle = -2 * std::numbers::pi * (row / 2 * lane % lanes) / lanes;
      const double part = row % 2 == 0 ? std::cos(angle) : std::sin(angle);
      elements.push_back(Literal(dtype, std::abs(part) < 1e-9 ? 0 : part).text);
    }
    rows.push_back(absl::StrCat("(", type, ")(", absl::StrJoin(elements, ", "), ")"));
  }
  const std::string name = "roots_" + type;
  code.Define(name, absl::Substitute("__constant $0 $1[] = {\n  $2};\n", type, name,
                                     absl::StrJoin(rows, ",\n  ")));
  const auto part = [&](int i) {
    return Let(code, dtype, lanes, absl::StrCat(name, "[", code.Int(s * 2 + i), "]"));
  };
  return {part(0), part(1)};
}

// The transform of two or four elements.
std::vector<Complex> Butterfly(Code& code, const std::vector<Complex>& v) {
  if (v.size() == 2) return {Sum(code, v[0], v[1]), Difference(code, v[0], v[1])};
  const std::vector<Complex> even = Butterfly(code, {v[0], v[2]});
  const std::vector<Complex> odd = Butterfly(code, {v[1], v[3]});
  const Complex turned = Conjugate(code, {odd[1].imaginary, odd[1].real});  // Times -i.
  return {Sum(code, even[0], odd[0]), Sum(code, even[1], turned), Difference(code, even[0], odd[0]),
          Difference(code, even[1], turned)};
}

}  // namespace

Stockham::Stockham(DType dtype, int lanes, Expr rows, Expr vectors, Expr room, Expr doublings)
    : dtype_(dtype),
      lanes_(lanes),
      rows_(std::move(rows)),
      vectors_(std::move(vectors)),
      room_(vectors_.is_constant() ? vectors_ : std::move(room)),
      doublings_(std::move(doublings)) {}

Stockham Stockham::Exactly(const Task& task, DType dtype, const Expr& rows, const Expr& size) {
  const Expr vectors = FloorDiv(size, task.profile().lanes);
  return {dtype, task.profile().lanes, rows, vectors, vectors, Doublings(vectors)};
}

Stockham Stockham::AtLeast(const Task& task, DType dtype, const Expr& rows, const Expr& size) {
  const Expr least = Max(CeilDiv(size, task.profile().lanes), 1);
  return {dtype, task.profile().lanes, rows, PowerOfTwoFrom(least), least * 2, Doublings(least)};
}

Expr Stockham::Offset(Code& code, const Expr& side, const Expr& row, int part) const {
  return ((row * 2 + side) * 2 + part) * Size(code);
}

Complex Stockham::Read(Emitter& emitter, const Expr& side, const Expr& row,
                       const Expr& position) const {
  const auto part = [&](int i) {
    return emitter.Temporary(0).Load({Offset(emitter.code(), side, row, i) + position});
  };
  return {part(0), part(1)};
}

Complex Stockham::Load(Emitter& emitter, const Expr& side, const Expr& row,
                       const Expr& position) const {
  return Read(emitter, emitter.code().Size(side), row, position);
}

void Stockham::Write(Emitter& emitter, const Expr& side, const Expr& row, const Expr& position,
                     const Complex& value) const {
  emitter.Temporary(0).Store({Offset(emitter.code(), side, row, 0) + position}, value.real);
  emitter.Temporary(0).Store({Offset(emitter.code(), side, row, 1) + position}, value.imaginary);
}

void Stockham::TransformVector(Emitter& emitter, const Expr& side, const Expr& row,
                               const Expr& vector, const Element& input) const {
  Code& code = emitter.code();
  const Val zero = Literal(dtype_, 0);
  const Complex sum = {Variable(code, zero, lanes_), Variable(code, zero, lanes_)};
  code.For("s", lanes_, [&](const Expr& s) {
    const Complex x = input(
        emitter, row, code.NameIndex("at", code.Int(vector + s * code.Size(vectors_)), Size(code)));
    Assign(code, sum, Sum(code, sum, Multiply(code, x, Roots(code, dtype_, lanes_, s))));
  });
  code.InLanes(lanes_, [&](const Expr& lane) {
    Write(emitter, code.Size(side), row, vector * lanes_ + lane, sum);
  });
}

void Stockham::Join(Emitter& emitter, int radix, const Expr& side, const std::string& done,
                    const Expr& row, const Expr& vector) const {
  Code& code = emitter.code();
  const Expr stride = FloorDiv(code.Size(vectors_), radix);
  const Expr joined = code.NameIndex("done", done, kInt64Max);
  const Expr k = code.NameIndex(
      "k", absl::Substitute("($0) & ($1)", code.Int(vector), code.Int(joined - 1)), kInt64Max);
  code.InLanes(lanes_, [&](const Expr& lane) {
    const auto real = [&](const Expr& e) {
      const Val whole = Apply(code, ir::Op::kCast, DType::kI32, {EmitIota(code, e)});
      return Apply(code, ir::Op::kCast, dtype_, {whole});
    };
    const Val step =
        Apply(code, ir::Op::kDiv, dtype_, {Literal(dtype_, 2), real(joined * lanes_ * radix)});
    const Complex root =
        Clockwise(code, Apply(code, ir::Op::kMul, dtype_, {real(k * lanes_ + lane), step}));
    std::vector<Complex> v = {Read(emitter, side, row, vector * lanes_ + lane)};
    Complex power = root;
    for (int t = 1; t < radix; ++t) {
      if (t > 1) power = Multiply(code, power, root);
      v.push_back(
          Multiply(code, Read(emitter, side, row, (vector + stride * t) * lanes_ + lane), power));
    }
    v = Butterfly(code, v);
    for (int t = 0; t < radix; ++t)
      Write(emitter, 1 - side, row, ((vector - k) * radix + k + joined * t) * lanes_ + lane, v[t]);
  });
}

void Stockham::Add(const Task& task, Variant& variant, const Expr& rows, const Expr& side,
                   const Element& input) const {
  using Body = std::function<void(Emitter&, const Expr& row, const Expr& vector)>;
  const auto add = [&](const char* name, int radix, std::optional<Expr> repeats, Body body) {
    if (repeats == 0) return;
    const auto visit = [=, vectors = vectors_](Emitter& e, const Index& at, const Cooperation&) {
      e.code().If(e.code().AtMost(at[1] + 1, FloorDiv(e.code().Size(vectors), radix)),
                  [&] { body(e, at[0], at[1]); });
    };
    const Sweep sweep = {{rows, FloorDiv(room_, radix)}, Layout::RowMajor(2), 1, 1, lanes_};
    Launch& launch = variant.launches.emplace_back(
        SweepLaunch(task, name, sweep, rows * room_ * lanes_ * 16, visit));
    launch.output = 0;
    launch.repeats = std::move(repeats);
  };
  add("fourier_first", 1, std::nullopt,
      [*this, side, input](Emitter& emitter, const Expr& row, const Expr& vector) {
        TransformVector(emitter, side, row, vector, input);
      });
  const Expr odd = Mod(doublings_, 2);
  add("fourier_pair", 2, odd, [*this, side](Emitter& emitter, const Expr& row, const Expr& vector) {
    Join(emitter, 2, emitter.code().Size(side), "1", row, vector);
  });
  add("fourier_pass", 4, FloorDiv(doublings_, 2),
      [*this, side, odd](Emitter& emitter, const Expr& row, const Expr& vector) {
        Code& code = emitter.code();
        const Expr pass = code.Band();
        Join(emitter, 4, Mod(code.Size(side) + code.Size(odd) + pass, 2),
             "0x1 << (" + code.Int(code.Size(odd) + pass * 2) + ")", row, vector);
      });
}

}  // namespace weft::compiler
