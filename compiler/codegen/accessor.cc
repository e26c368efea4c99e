#include "weft/compiler/codegen/accessor.h"

#include <algorithm>
#include <bit>

#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "weft/compiler/codegen/texels.h"
#include "weft/compiler/codegen/values.h"
#include "weft/program/limits.h"

namespace weft::compiler {
namespace {

// PoCL's vload_half and vstore_half of more than four lanes trap on an address that is not a
// multiple of 16 bytes. These give them an aligned copy.
constexpr int kWidestUnalignedHalves = 4;
constexpr const char* kUnalignedHalves =
    R"(static inline float$N unaligned_vload_half$N(size_t at, __global const half* p) {
  const ushort$N bits = vload$N(at, (__global const ushort*)p);
  return vload_half$N(0, (const half*)&bits);
}

static inline void unaligned_vstore_half$N(float$N x, size_t at, __global half* p) {
  ushort$N bits;
  vstore_half$N(x, 0, (half*)&bits);
  vstore$N(bits, at, (__global ushort*)p);
}
)";

// PoCL's vstore passes pairs of floats as doubles, and PoCL 6 aborts on some constants that take
// that way.
constexpr const char* kStoreFloats =
    R"(static inline void store_float$N(float$N x, __global float* p) {
#if defined(__clang__) && defined(__x86_64__)
  typedef float$N __attribute__((aligned(4))) Unaligned;
  *(__global Unaligned*)p = x;
#else
  vstore$N(x, 0, p);
#endif
}
)";

// For NVIDIA, the built-ins become a load for each half.
constexpr const char* kLoadFourHalves = R"(static inline float4 load_half4(__global const half* p) {
#if defined(__NVPTX__) || defined(cl_nv_pragma_unroll)
  const uint2 bits = *(__global const uint2*)p;
  return vload_half4(0, (const half*)&bits);
#else
  return vloada_half4(0, p);
#endif
}
)";

DType Stored(DType dtype) { return dtype == DType::kBool ? DType::kU8 : dtype; }

}  // namespace

std::string StorageType(DType dtype) {
  return dtype == DType::kF16 ? "half" : RegisterType(Stored(dtype));
}

Expr Accessor::Offset(const Index& index) const {
  const int64_t panel = layout_.panel;
  Expr offset = 0;
  for (const int64_t axis : layout_.order) {
    offset = axis == layout_.panel_axis
                 ? offset * CeilDiv(dims_[axis], panel) + FloorDiv(index[axis], panel)
                 : offset * dims_[axis] + index[axis] + (corner_.empty() ? 0 : corner_[axis]);
  }
  if (layout_.panel_axis >= 0) offset = offset * panel + Mod(index[layout_.panel_axis], panel);
  return code_->Simplify(offset) - origin_;
}

bool Accessor::IsContiguous(const Expr& offset) const {
  const Expr first = code_->AtLane(offset, 0);
  for (int lane = 1; lane < code_->lanes(); ++lane) {
    if (code_->AtLane(offset, lane) != first + lane) return false;
  }
  return true;
}

// Nearby accesses share a pointer, and differ by a constant that fits in the instruction. Not every
// driver finds that, and each address of 64 bits then takes a dozen instructions.
std::string Accessor::Pointer(const Expr& offset) const {
  const Expr simple = code_->Simplify(offset);
  const int64_t constant = simple.is_constant() ? 0 : std::max<int64_t>(simple.constant(), 0);
  const std::string last = constant > 0 ? absl::StrCat(" + ", constant) : "";
  if (!by_bytes_ || !code_->facts().Proves(Ge(simple, constant)))
    return absl::StrCat(pointer_, " + (", code_->Int(simple - constant), ")", last);
  return absl::StrCat("(__global const ", StorageType(storage_.dtype), "*)((__global const char*)",
                      pointer_, " + (uint)(", code_->Int((simple - constant) * element_bytes()),
                      "))", last);
}

std::string Accessor::Address(const Expr& offset) const {
  return absl::StrCat("*(", Pointer(offset), ")");
}

std::string Accessor::IntegerAddress(const Expr& offset) const {
  return absl::StrCat("(size_t)", pointer_, " + (size_t)(", code_->Int(offset), ") * ",
                      element_bytes());
}

bool Accessor::IsAligned(const Expr& offset, int lanes) const {
  return !unaligned_ && int64_t{lanes} * element_bytes() <= kTensorAlignment &&
         Mod(origin_ + offset, lanes) == 0;
}

// The name of `builtin` for that many lanes, or of what stands in for it at `offset`.
std::string Accessor::HalfFunction(const char* builtin, const Expr& offset, int lanes) const {
  const std::string width = Width(lanes);
  if (lanes <= kWidestUnalignedHalves || IsAligned(offset, lanes)) return builtin + width;
  code_->Define("unaligned_half" + width, absl::StrReplaceAll(kUnalignedHalves, {{"$N", width}}));
  return absl::StrCat("unaligned_", builtin, width);
}

// The vector at `offset` as an lvalue, or nothing if it may not be aligned. Drivers split the
// unaligned forms into smaller accesses.
std::string Accessor::Vector(const Expr& offset, int lanes, const char* qualifier) const {
  if (lanes == 1) return Address(offset);
  if (!IsAligned(offset, lanes)) return "";
  return absl::StrCat("*(__global ", qualifier, StorageType(storage_.dtype), lanes, "*)(",
                      Pointer(offset), ")");
}

std::string Accessor::Read(const Expr& offset, int lanes) const {
  if (storage_.dtype == DType::kF16 && lanes == 4 && IsAligned(offset, lanes)) {
    code_->Define("load_half4", kLoadFourHalves);
    return absl::StrCat("load_half4(", Pointer(offset), ")");
  }
  // A half may only be reached through a pointer.
  if (storage_.dtype == DType::kF16)
    return absl::StrCat(HalfFunction("vload_half", offset, lanes), "(0, ", Pointer(offset), ")");
  const std::string vector = Vector(offset, lanes, "const ");
  return vector.empty() ? absl::StrCat("vload", lanes, "(0, ", Pointer(offset), ")") : vector;
}

void Accessor::Write(const Expr& offset, int lanes, const std::string& text) const {
  if (storage_.dtype == DType::kF16) {
    code_->Line(HalfFunction("vstore_half", offset, lanes), "(", text, ", 0, ", Pointer(offset),
                ");");
  } else if (const std::string vector = Vector(offset, lanes, ""); !vector.empty()) {
    code_->Line(vector, " = ", text, ";");
  } else if (storage_.dtype == DType::kF32) {
    const std::string name = absl::StrCat("store_float", lanes);
    code_->Define(name, absl::StrReplaceAll(kStoreFloats, {{"$N", absl::StrCat(lanes)}}));
    code_->Line(name, "(", text, ", ", Pointer(offset), ");");
  } else {
    code_->Line("vstore", lanes, "(", text, ", 0, ", Pointer(offset), ");");
  }
}

// If the lanes take their elements out of one vector, in any order: that vector, swizzled.
std::string Accessor::ReadSpan(const Expr& offset) const {
  Dims steps;
  const Expr first = code_->AtLane(offset, 0);
  for (int lane = 0; lane < code_->lanes(); ++lane) {
    const Expr step = code_->AtLane(offset, lane) - first;
    if (!step.is_constant()) return "";
    steps.push_back(step.constant());
  }
  const auto [least, most] = std::ranges::minmax(steps);
  const int64_t span = most - least + 1;
  if (span < 2 || span > code_->lanes() || !std::has_single_bit<uint64_t>(span)) return "";
  std::string text = absl::StrCat("(", Read(first + least, static_cast<int>(span)), ").s");
  for (const int64_t step : steps) absl::StrAppend(&text, absl::Hex(step - least));
  return text;
}

std::string Accessor::ReadLanes(absl::FunctionRef<Expr(int)> offset) const {
  std::vector<std::string> elements(code_->lanes());
  for (int lane = 0; lane < code_->lanes(); ++lane) elements[lane] = Read(offset(lane), 1);
  return absl::StrCat("(", RegisterType(Stored(dtype_), code_->lanes()), ")(",
                      absl::StrJoin(elements, ", "), ")");
}

Val Accessor::Loaded(int lanes, const std::string& text) const {
  const Val value = Let(*code_, Stored(dtype_), lanes, text);
  return value.dtype == dtype_ ? value : Apply(*code_, ir::Op::kCast, dtype_, {value});
}

Val Accessor::Load(const Index& index) const {
  if (is_texture()) return ReadImage(*code_, image(), index);
  const Expr offset = Offset(index);
  if (!code_->Varies(offset)) return Loaded(1, Read(offset, 1));
  const int lanes = code_->lanes();
  std::string text =
      IsContiguous(offset) ? Read(code_->AtLane(offset, 0), lanes) : ReadSpan(offset);
  if (text.empty()) text = ReadLanes([&](int lane) { return code_->AtLane(offset, lane); });
  return Loaded(lanes, text);
}

Val Accessor::LoadEach(const Expr& offset, const Val& further) const {
  if (code_->Varies(offset)) {
    return Loaded(further.lanes, ReadLanes([&](int lane) {
                    return code_->AtLane(offset, lane) +
                           code_->NameIndex("at", Lane(further, lane).text, kInt64Max);
                  }));
  }
  const Accessor near = Through(Pointer(offset));
  return Loaded(further.lanes, near.ReadLanes([&](int lane) {
    return code_->NameIndex("at", Lane(further, lane).text, kInt64Max);
  }));
}

void Accessor::Store(const Index& index, const Val& given) const {
  const Val value = Widen(given);
  if (is_texture()) {
    WriteImage(*code_, image(), index, value);
    return;
  }
  const Expr offset = Offset(index);
  const Val stored =
      dtype_ == DType::kBool ? Apply(*code_, ir::Op::kCast, DType::kU8, {value}) : value;
  if (!code_->Varies(offset) || IsContiguous(offset)) {
    Write(code_->Varies(offset) ? code_->AtLane(offset, 0) : offset, code_->lanes(),
          Spread(stored, code_->lanes()));
    return;
  }
  for (int lane = 0; lane < code_->lanes(); ++lane) {
    Write(code_->AtLane(offset, lane), 1, Lane(stored, lane).text);
  }
}

Accessor Accessor::Through(const std::string& pointer) const {
  Accessor moved = *this;
  moved.pointer_ = code_->Fresh("p");
  code_->Line("__global const ", StorageType(storage_.dtype), "* ", moved.pointer_, " = ", pointer,
              ";");
  return moved;
}

Accessor Accessor::Part(Index corner) const {
  Accessor part = *this;
  part.corner_ = std::move(corner);
  return part;
}

Accessor Accessor::From(const Index& origin) const {
  if (is_texture()) {
    Accessor moved = *this;
    const texture::Extent shift = NameTexel(*code_, image(), origin);
    moved.shift_ = {shift_.height + shift.height, shift_.width + shift.width};
    return moved;
  }
  const Expr offset = Offset(origin);
  Accessor moved = Through(absl::StrCat(pointer_, " + (", code_->Int(offset), ")"));
  moved.origin_ = origin_ + offset;
  return moved;
}

Accessor Accessor::FromOrBorder(const Index& origin, const Predicate& condition) const {
  Accessor moved = *this;
  moved.shift_ = NameTexel(*code_, image(), origin, condition);
  moved.has_border_ = !condition.always();
  return moved;
}

Accessor Accessor::ByBytes() const {
  Index last = dims_;
  for (Expr& dim : last) dim = dim - 1;
  Accessor narrow = *this;
  narrow.by_bytes_ =
      Offset(last).AsConstant().value_or(INT32_MAX) < INT32_MAX / 2 / element_bytes();
  return narrow;
}

Accessor Accessor::Unaligned() const {
  Accessor loose = *this;
  loose.unaligned_ = true;
  return loose;
}

Accessor Accessor::Or(const Predicate& condition, const Accessor& otherwise) const {
  return condition.always()
             ? *this
             : Through(absl::StrCat(condition.text(), " ? ", pointer_, " : ", otherwise.pointer_));
}

}  // namespace weft::compiler
