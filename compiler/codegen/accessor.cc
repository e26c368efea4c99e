#include "weft/compiler/codegen/accessor.h"

#include "absl/strings/str_join.h"
#include "weft/compiler/codegen/values.h"

namespace weft::compiler {

std::string StorageType(DType dtype) {
  if (dtype == DType::kF16) return "half";
  return RegisterType(dtype == DType::kBool ? DType::kU8 : dtype);
}

Expr Accessor::Offset(const Index& index) const {
  const int64_t panel = layout_.panel;
  Expr offset = 0;
  for (const int64_t axis : layout_.order) {
    offset = axis == layout_.panel_axis ? offset * CeilDiv(dims_[axis], panel) + FloorDiv(index[axis], panel)
                                        : offset * dims_[axis] + index[axis];
  }
  if (layout_.panel_axis >= 0) offset = offset * panel + Mod(index[layout_.panel_axis], panel);
  return code_->Simplify(offset);
}

bool Accessor::IsContiguous(const Expr& offset) const {
  const Expr first = code_->AtLane(offset, 0);
  for (int lane = 1; lane < code_->lanes(); ++lane) {
    if (code_->AtLane(offset, lane) != first + lane) return false;
  }
  return true;
}

std::string Accessor::Address(const Expr& offset) const { return absl::StrCat(pointer_, "[", code_->Int(offset), "]"); }

std::string Accessor::Read(const Expr& offset, int lanes) const {
  // A half may only be reached through a pointer.
  if (dtype_ == DType::kF16) return absl::StrCat("vload_half", Width(lanes), "(0, ", pointer_, " + (", code_->Int(offset), "))");
  return lanes == 1 ? Address(offset) : absl::StrCat("vload", lanes, "(0, &", Address(offset), ")");
}

void Accessor::Write(const Expr& offset, int lanes, const std::string& text) const {
  if (dtype_ == DType::kF16) {
    code_->Line("vstore_half", Width(lanes), "(", text, ", 0, ", pointer_, " + (", code_->Int(offset), "));");
  } else if (lanes == 1) {
    code_->Line(Address(offset), " = ", text, ";");
  } else {
    code_->Line("vstore", lanes, "(", text, ", 0, &", Address(offset), ");");
  }
}

Val Accessor::Load(const Index& index) const {
  const Expr offset = Offset(index);
  const int lanes = code_->Varies(offset) ? code_->lanes() : 1;
  const DType stored = dtype_ == DType::kBool ? DType::kU8 : dtype_;
  std::string text;
  if (lanes == 1 || IsContiguous(offset)) {
    text = Read(lanes == 1 ? offset : code_->AtLane(offset, 0), lanes);
  } else {
    std::vector<std::string> elements(lanes);
    for (int lane = 0; lane < lanes; ++lane) elements[lane] = Read(code_->AtLane(offset, lane), 1);
    text = absl::StrCat("(", RegisterType(stored, lanes), ")(", absl::StrJoin(elements, ", "), ")");
  }
  const Val value = Let(*code_, stored, lanes, text);
  return stored == dtype_ ? value : Apply(*code_, ir::Op::kCast, dtype_, {value});
}

void Accessor::Store(const Index& index, const Val& value) const {
  const Expr offset = Offset(index);
  const Val stored = dtype_ == DType::kBool ? Apply(*code_, ir::Op::kCast, DType::kU8, {value}) : value;
  if (!code_->Varies(offset) || IsContiguous(offset)) {
    Write(code_->Varies(offset) ? code_->AtLane(offset, 0) : offset, code_->lanes(), Spread(stored, code_->lanes()));
    return;
  }
  for (int lane = 0; lane < code_->lanes(); ++lane) {
    Write(code_->AtLane(offset, lane), 1, stored.lanes == 1 ? stored.text : absl::StrCat(stored.text, ".s", absl::Hex(lane)));
  }
}

Accessor Accessor::RunOr(const std::string& condition, const Expr& offset, const Accessor& otherwise) const {
  const std::string start = absl::StrCat(pointer_, " + (", code_->Int(offset), ")");
  Accessor run = otherwise;
  run.pointer_ = code_->Fresh("p");
  code_->Line("__global const ", StorageType(dtype_), "* ", run.pointer_, " = ",
              condition.empty() ? start : absl::StrCat(condition, " ? ", start, " : ", otherwise.pointer_), ";");
  return run;
}

}  // namespace weft::compiler
