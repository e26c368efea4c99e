#include "weft/compiler/schedules/product/byte_rows.h"

#include <algorithm>

#include "absl/strings/str_replace.h"

namespace weft::compiler {
namespace {

using ir::Op;

constexpr int kStep = 8;

// $N is the number of lanes, $BITS those of the register, and $SMALL whether a pair of products
// fits 16 bits. Drivers that are older than the processor do not know its instruction for this.
constexpr const char* kDotBytes = R"(static inline int$N $NAME(int$N sums, uint$N w, int x) {
#if $N >= 8 && defined(X86_VNNI) && defined(__AVX512BW__)
  __asm__("vpdpbusd %2, %1, %0" : "+v"(sums) : "v"(w), "v"((int$N)(x)));
  return sums;
#elif ($N == 16 && defined(__AVX512BW__)) || ($N == 8 && defined(__AVX2__))
  typedef char Bytes __attribute__((vector_size(4 * $N)));
  typedef short Shorts __attribute__((vector_size(4 * $N)));
#define PAIRS(bytes, factor)                                                  \
  __builtin_astype(__builtin_ia32_pmaddwd$BITS(                               \
      __builtin_ia32_pmaddubsw$BITS(__builtin_astype(bytes, Bytes),           \
                                    __builtin_astype((int$N)(x), Bytes)),     \
      __builtin_astype((int$N)((factor) * 0x10001), Shorts)), int$N)
  return $SMALL ? sums + PAIRS(w, 1)
                : sums + PAIRS(w & 0x0f0f0f0fu, 1) + PAIRS((w >> 4) & 0x0f0f0f0fu, 16);
#undef PAIRS
#elif $N == 4 && defined(__opencl_c_integer_dot_product_input_4x8bit_packed)
  return sums + (int4)(dot_4x8packed_us_int(w.x, x), dot_4x8packed_us_int(w.y, x),
                       dot_4x8packed_us_int(w.z, x), dot_4x8packed_us_int(w.w, x));
#else
  const int4 each = convert_int4(as_char4(x));
  return sums + as_int$N(w & 255u) * each.x + as_int$N((w >> 8) & 255u) * each.y +
         as_int$N((w >> 16) & 255u) * each.z + as_int$N(w >> 24) * each.w;
#endif
}
)";

// Eight elements from `first` on.
Val Load(Emitter& emitter, const Index& row, const Expr& first) {
  Code& code = emitter.code();
  const int lanes = std::min(emitter.profile().lanes, kStep);
  const Val all = Variable(code, Literal(DType::kF32, 0), kStep);
  code.InLanes(lanes, [&](const Expr& lane) {
    for (int part = 0; part < kStep; part += lanes) {
      Index index = row;
      index.push_back(first + part + lane);
      const Val some =
          Apply(code, Op::kCast, DType::kF32, {emitter.Emit(emitter.anchor().operands[0], index)});
      code.Line(all.text,
                lanes == kStep ? ""
                : part == 0    ? ".lo"
                               : ".hi",
                " = ", Spread(some, lanes), ";");
    }
  });
  return all;
}

}  // namespace

void WriteRecord(Emitter& emitter, const ByteRows& form, const Index& row, const Expr& block,
                 absl::FunctionRef<void(const Expr&, const Val&)> store) {
  Code& code = emitter.code();
  const auto each_step = [&](absl::FunctionRef<void(const Expr&, const Val&)> visit) {
    code.For("i", form.block / kStep,
             [&](const Expr& i) { visit(i, Load(emitter, row, block * form.block + i * kStep)); });
  };
  Val scale = Literal(DType::kF32, 1);
  Val inverse = scale;
  if (!form.is_whole) {
    // The bits of floats that are not negative are in their order, with NaN the greatest.
    const Val peaks = Variable(code, Literal(DType::kI32, 0), kStep);
    each_step([&](const Expr&, const Val& x) {
      const Val size = Let(code, DType::kI32, kStep, "as_int8(" + x.text + ") & 0x7fffffff");
      Assign(code, peaks, Apply(code, Op::kMax, DType::kI32, {peaks, size}));
    });
    const std::string peak =
        Apply(code, Op::kBitcast, DType::kF32, {FoldLanes(code, Op::kMax, peaks)}).text;
    scale = Let(code, DType::kF32, 1, peak + " / 127.0f");
    inverse =
        Let(code, DType::kF32, 1, absl::StrCat(peak, " > 1e-30f ? 127.0f / ", peak, " : 0.0f"));
  }
  const Val sums = Variable(code, Literal(DType::kI32, 0), kStep);
  each_step([&](const Expr& i, const Val& x) {
    // A sum with 1.5 * 2^23 has the nearest whole number in its last bits.
    const Val scaled = Apply(code, Op::kMul, DType::kF32, {x, inverse});
    const Val whole =
        Let(code, DType::kI32, kStep, "as_int8(" + scaled.text + " + 12582912.0f) - 0x4b400000");
    code.Line(sums.text, " += ", whole.text, ";");
    const Val words = Let(code, DType::kI32, 2,
                          absl::StrCat("as_int2(convert_char8(", whole.text,
                                       form.even_first ? ".s02461357" : "", "))"));
    for (const int half : {0, 1}) store(2 * i + half, Lane(words, half));
  });
  store(form.scale_at(), Apply(code, Op::kBitcast, DType::kI32, {scale}));
  store(form.sum_at(), FoldLanes(code, Op::kAdd, sums));
}

Val DotBytes(Code& code, const Val& sums, const Val& weights, const Val& word, bool small) {
  const int lanes = sums.lanes;
  const std::string name = absl::StrCat(small ? "dot_nibbles" : "dot_bytes", lanes);
  code.Define(name, absl::StrReplaceAll(kDotBytes, {{"$NAME", name},
                                                    {"$N", absl::StrCat(lanes)},
                                                    {"$BITS", absl::StrCat(32 * lanes)},
                                                    {"$SMALL", small ? "1" : "0"}}));
  return {absl::StrCat(name, "(", sums.text, ", ", Spread(weights, lanes), ", ", word.text, ")"),
          DType::kI32, lanes};
}

}  // namespace weft::compiler
