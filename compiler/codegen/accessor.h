// Every load and store of device memory goes through here.
#pragma once

#include <string>

#include "weft/compiler/codegen/code.h"
#include "weft/compiler/layout.h"

namespace weft::compiler {

// The type of an element in memory: "half", "uchar".
std::string StorageType(DType dtype);

// Reads and writes one tensor. Lanes that lie side by side take one vector instruction.
class Accessor {
 public:
  // `dims` are kernel expressions.
  Accessor(Code& code, std::string pointer, DType dtype, Index dims, Layout layout)
      : code_(&code), pointer_(std::move(pointer)), dtype_(dtype), dims_(std::move(dims)), layout_(std::move(layout)) {}

  // In elements, simplified.
  Expr Offset(const Index& index) const;

  Val Load(const Index& index) const;
  void Store(const Index& index, const Val& value) const;

  // A vector that starts at `offset` of this tensor if `condition` holds, and is `otherwise` if not.
  // It lets a loop over padding run without a test.
  Accessor RunOr(const std::string& condition, const Expr& offset, const Accessor& otherwise) const;

 private:
  bool IsContiguous(const Expr& offset) const;
  std::string Address(const Expr& offset) const;
  std::string Read(const Expr& offset, int lanes) const;
  void Write(const Expr& offset, int lanes, const std::string& text) const;

  Code* code_;
  std::string pointer_;
  DType dtype_;
  Index dims_;
  Layout layout_;
};

}  // namespace weft::compiler
