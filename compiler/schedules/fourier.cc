// A Fourier transform of any length, from transforms of a power of two (fourier/stockham.h). A
// length that is one takes one of those. Any other becomes a convolution, by Bluestein's identity
// j * k = (j^2 + k^2 - (k - j)^2) / 2:
//
//     chirp[j] = exp(-pi * i * j^2 / length);
//     a = fft(x * chirp), and as one more row, b = fft(conj(chirp), mirrored);
//     y = chirp * conj(fft(conj(a * b))) / size;
//
// An inverse transform is a forward one between two conjugations.
#include "weft/compiler/codegen/choices.h"
#include "weft/compiler/schedules/fourier/stockham.h"
#include "weft/compiler/schedules/passes.h"
#include "weft/compiler/schedules/schedules.h"
#include "weft/compiler/schedules/sweep.h"

namespace weft::compiler {
namespace {

using ir::Op;

constexpr int kChirp = 1;  // The temporary.

struct Signal {
  explicit Signal(const Task& task)
      : rows(task.anchor().type.shape.begin(), task.anchor().type.shape.end() - 2),
        samples(task.operand(0).type.shape[rows.size()]),
        parts(task.operand(0).type.shape.back()),
        length(task.anchor().attr("length")[0]),
        bins(task.anchor().attr("bins")[0]),
        inverse(task.anchor().ints("inverse")[0] != 0),
        dtype(Unrounded(task.anchor().type.dtype)) {}

  // Assigns a sample, as the forward transform takes it, to a variable that is 0.
  void Load(Emitter& emitter, const Expr& row, const Expr& time, const Complex& x) const {
    Code& code = emitter.code();
    Index index = code.Unflatten(row, code.Sizes(rows));
    index.insert(index.end(), {time, 0});
    Assign(code, x.real, emitter.Emit(emitter.anchor().operands[0], index));
    if (parts == 1) return;
    code.If(code.AtMost(2, code.Size(parts)), [&] {
      index.back() = 1;
      const Val imaginary = emitter.Emit(emitter.anchor().operands[0], index);
      code.Line(x.imaginary.text, " = ", inverse ? "-" : "", imaginary.text, ";");
    });
  }

  void Store(Emitter& emitter, Index index, Complex y) const {
    Code& code = emitter.code();
    if (inverse) y = Conjugate(code, y);
    const Val zero = Literal(dtype, 0);
    if (parts != 2) {
      const Val twice = EmitIota(code, index[rows.size()] * 2);
      const auto is_at = [&](const Expr& place) {
        return Apply(code, Op::kEq, DType::kBool, {twice, EmitIota(code, place)});
      };
      const Val is_first = is_at(0);
      const Val is_own_mirror =
          Apply(code, Op::kOr, DType::kBool, {is_first, is_at(code.Size(length))});
      const Val is_real = Let(code, DType::kBool, 1, code.AtMost(code.Size(parts), 1).text());
      y.imaginary =
          Apply(code, Op::kSelect, dtype,
                {Apply(code, Op::kAnd, DType::kBool, {is_own_mirror, is_real}), zero, y.imaginary});
    }
    for (const Val& part : {y.real, y.imaginary}) {
      // Adding 0 makes -0 positive, as in a sum, so that silence has a phase of 0.
      Val value = Apply(code, Op::kAdd, dtype, {part, zero});
      value.dtype = emitter.anchor().type.dtype;
      emitter.Finish(index, value);
      index.back() = 1;
    }
  }

  // The launch that stores what `bin` gives for each row and bin.
  Launch Finish(const Task& task, const Stockham::Element& bin) const {
    ir::Shape shape = task.anchor().type.shape;
    shape.back() = 1;
    const auto axis = static_cast<int>(rows.size());
    const auto store = [*this, bin](Emitter& emitter, const Index& index, const Cooperation&) {
      const Expr row = Code::Flatten({index.begin(), index.end() - 2}, emitter.code().Sizes(rows));
      Store(emitter, index, bin(emitter, row, index[rows.size()]));
    };
    return SweepLaunch(task, "fourier",
                       {shape, Layout::RowMajor(axis + 2), axis, task.profile().lanes},
                       Product(shape), store);
  }

  ir::Shape rows;
  Expr samples;
  Expr parts;
  Expr length;
  Expr bins;
  bool inverse;
  DType dtype;
};

Variant OfPowerOfTwo(const Task& task, const Signal& signal) {
  const Expr rows = Product(signal.rows);
  const Stockham fft = Stockham::Exactly(task, signal.dtype, rows, signal.length);
  Variant variant = {.tensors = {.temporaries = {fft.Temporary()}}};
  fft.Add(task, variant, rows, 0, [=](Emitter& emitter, const Expr& row, const Expr& time) {
    Code& code = emitter.code();
    Complex x = ComplexZero(code, signal.dtype);
    code.If(signal.samples == signal.length ? Predicate()
                                            : code.AtMost(time + 1, code.Size(signal.samples)),
            [&] { signal.Load(emitter, row, time, x); });
    return x;
  });
  variant.launches.push_back(signal.Finish(task, [=](Emitter& e, const Expr& row, const Expr& bin) {
    return fft.Load(e, fft.SideAfter(0), row, bin);
  }));
  return variant;
}

Launch Chirp(const Task& task, const Signal& signal) {
  const auto store = [=](Emitter& emitter, const Index& index, const Cooperation&) {
    Code& code = emitter.code();
    const Val j = EmitIota(code, index[0]);
    const Val length = EmitIota(code, code.Size(signal.length));
    const Val phase = Let(code, DType::kI64, j.lanes,
                          absl::StrCat(j.text, " * ", j.text, " % (", length.text, " << 0x1)"));
    const Val numerator = Apply(code, Op::kCast, signal.dtype, {phase});
    const Complex chirp =
        Clockwise(code, Apply(code, Op::kDiv, signal.dtype,
                              {numerator, Apply(code, Op::kCast, signal.dtype, {length})}));
    emitter.Temporary(kChirp).Store({0, index[0]}, chirp.real);
    emitter.Temporary(kChirp).Store({1, index[0]}, chirp.imaginary);
  };
  Launch launch =
      SweepLaunch(task, "chirp", {{signal.length}, Layout::RowMajor(1), 0, task.profile().lanes, 4},
                  signal.length * 32, store);
  launch.output = kChirp;
  return launch;
}

Complex ChirpAt(Emitter& emitter, const Expr& j) {
  const Accessor chirp = emitter.Temporary(kChirp);
  return {chirp.Load({0, j}), chirp.Load({1, j})};
}

Variant ByConvolution(const Task& task, const Signal& signal) {
  const Expr rows = Product(signal.rows);
  const Stockham fft =
      Stockham::AtLeast(task, signal.dtype, rows + 1, Max(signal.samples, 1) + signal.bins - 1);
  Variant variant = {{Chirp(task, signal)},
                     {.temporaries = {fft.Temporary(), {signal.dtype, {2, signal.length}}}}};
  fft.Add(task, variant, rows + 1, 0, [=](Emitter& emitter, const Expr& row, const Expr& time) {
    Code& code = emitter.code();
    Complex x = ComplexZero(code, signal.dtype);
    const auto of_signal = [&] {
      code.If(code.AtMost(time + 1, code.Size(signal.samples)), [&] {
        signal.Load(emitter, code.NameIndex("row", code.Int(row), code.Size(rows)),
                    code.NameIndex("time", code.Int(time), code.Size(signal.samples)), x);
        Assign(code, x, Multiply(code, x, ChirpAt(emitter, time)));
      });
    };
    const auto of_filter = [&] {
      const auto put = [&](const Expr& j) {
        Assign(code, x, Conjugate(code, ChirpAt(emitter, j)));
      };
      const Expr back = fft.Size(code) - time;
      code.If(
          code.AtMost(time + 1, code.Size(signal.bins)), [&] { put(time); },
          [&] { code.If(code.AtMost(back + 1, code.Size(signal.samples)), [&] { put(back); }); });
    };
    code.If(code.AtMost(row + 1, code.Size(rows)), of_signal, of_filter);
    return x;
  });
  const Expr spectra = fft.SideAfter(0);
  fft.Add(task, variant, rows, 1 - spectra, [=](Emitter& e, const Expr& row, const Expr& bin) {
    const Complex filter = fft.Load(e, spectra, e.code().Size(rows), bin);
    return Conjugate(e.code(), Multiply(e.code(), fft.Load(e, spectra, row, bin), filter));
  });
  // Twice the same passes lead back to the side that they start from, but for the step between.
  variant.launches.push_back(signal.Finish(task, [=](Emitter& e, const Expr& row, const Expr& bin) {
    Code& code = e.code();
    const Complex sum = Conjugate(code, fft.Load(e, 1, row, bin));
    const Complex y = Multiply(code, sum, ChirpAt(e, bin));
    const Val scale = Apply(code, Op::kDiv, signal.dtype,
                            {Literal(signal.dtype, 1), Apply(code, Op::kCast, signal.dtype,
                                                             {EmitIota(code, fft.Size(code))})});
    return Complex{Apply(code, Op::kMul, signal.dtype, {y.real, scale}),
                   Apply(code, Op::kMul, signal.dtype, {y.imaginary, scale})};
  }));
  return variant;
}

}  // namespace

Schedule ScheduleFourier(const Task& task) {
  const Signal signal(task);
  // Of the powers of two, only those below a vector's lanes are left out.
  const Expr is_power =
      task.graph().facts().Simplify(Min(IsAtMost(task, Mod(1 << 30, Max(signal.length, 1)), 0),
                                        IsAbove(signal.length, task.profile().lanes - 1)));
  Schedule schedule = {{OfPowerOfTwo(task, signal), ByConvolution(task, signal)}};
  schedule.variants[0].runs = is_power;
  schedule.variants[1].runs = 1 - is_power;
  return schedule;
}

}  // namespace weft::compiler
