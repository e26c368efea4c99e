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
      : code_(&code),
        pointer_(std::move(pointer)),
        dtype_(dtype),
        dims_(std::move(dims)),
        layout_(std::move(layout)) {}

  // From the pointer, in elements, simplified.
  Expr Offset(const Index& index) const;

  Val Load(const Index& index) const;
  void Store(const Index& index, const Val& value) const;

  // The same tensor, reached through a pointer to `origin`.
  Accessor From(const Index& origin) const;
  // The same, but with the pointer of `otherwise` unless `condition` holds.
  Accessor Or(const std::string& condition, const Accessor& otherwise) const;

 private:
  bool IsContiguous(const Expr& offset) const;
  std::string Vector(const Expr& offset, int lanes, const char* qualifier) const;
  Accessor Through(const std::string& pointer) const;
  std::string Address(const Expr& offset) const;
  std::string Read(const Expr& offset, int lanes) const;
  void Write(const Expr& offset, int lanes, const std::string& text) const;

  Code* code_;
  std::string pointer_;
  DType dtype_;
  Index dims_;
  Layout layout_;
  Expr origin_;  // The offset of the pointer in the tensor.
};

}  // namespace weft::compiler
