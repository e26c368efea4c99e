// Every load and store of device memory goes through here.
#pragma once

#include <string>

#include "absl/functional/function_ref.h"
#include "weft/compiler/codegen/code.h"
#include "weft/compiler/codegen/texels.h"
#include "weft/compiler/decisions/layout.h"

namespace weft::compiler {

// The type of an element in memory: "half", "uchar".
std::string StorageType(DType dtype);

// Reads and writes one tensor. Lanes that lie side by side take one vector instruction.
class Accessor {
 public:
  // Of the kernel's tensor number `argument`. `dims` are kernel expressions.
  Accessor(Code& code, int argument, DType dtype, Storage storage, Index dims, Layout layout)
      : code_(&code),
        argument_(argument),
        pointer_(absl::StrCat("t", argument)),
        dtype_(dtype),
        storage_(storage),
        dims_(std::move(dims)),
        layout_(std::move(layout)) {}

  // An image has no offsets and no pointer.
  bool is_texture() const { return storage_.packing.is_texture(); }
  // From the pointer, in elements, simplified.
  Expr Offset(const Index& index) const;

  // The address of the element at `offset` as an integer, which need not be within the tensor.
  std::string IntegerAddress(const Expr& offset) const;
  int element_bytes() const { return SizeOf(storage_.dtype); }
  Val Load(const Index& index) const;
  // Of a buffer: in each lane, the element at `offset` plus that lane of the ints `further`.
  Val LoadEach(const Expr& offset, const Val& further) const;
  void Store(const Index& index, const Val& given) const;

  // The part of a buffer that starts at `corner`, indexed from there.
  Accessor Part(Index corner) const;
  // The same tensor, reached through a pointer to `origin`, or from its texel.
  Accessor From(const Index& origin) const;
  // From, for a texture that reads as zeros unless `condition` holds. `origin` may then be outside.
  Accessor FromOrBorder(const Index& origin, const Predicate& condition) const;
  // The same, for loads alone. If it is small, they add 32 bits of bytes to the kernel's own
  // pointer, which a GPU does in far fewer instructions than 64.
  Accessor ByBytes() const;
  // The same, at an address that is only known to suit an element.
  Accessor Unaligned() const;
  // The same, but with the pointer of `otherwise` unless `condition` holds.
  Accessor Or(const Predicate& condition, const Accessor& otherwise) const;

 private:
  Image image() const {
    return {argument_,
            dtype_,
            dims_,
            storage_.packing,
            shift_,
            has_border_,
            storage_.dtype == DType::kF16};
  }
  bool IsContiguous(const Expr& offset) const;
  std::string ReadSpan(const Expr& offset) const;
  std::string ReadLanes(absl::FunctionRef<Expr(int lane)> offset) const;
  Val Loaded(int lanes, const std::string& text) const;
  bool IsAligned(const Expr& offset, int lanes) const;
  std::string HalfFunction(const char* builtin, const Expr& offset, int lanes) const;
  std::string Vector(const Expr& offset, int lanes, const char* qualifier) const;
  Accessor Through(const std::string& pointer) const;
  std::string Pointer(const Expr& offset) const;
  std::string Address(const Expr& offset) const;
  std::string Read(const Expr& offset, int lanes) const;
  void Write(const Expr& offset, int lanes, const std::string& text) const;

  Code* code_;
  int argument_;
  std::string pointer_;
  DType dtype_;  // Of the values.
  Storage storage_;
  Index dims_;
  Layout layout_;
  Index corner_;
  Expr origin_;  // The offset of the pointer in the tensor.
  texture::Extent shift_;
  bool has_border_ = false;
  bool by_bytes_ = false;
  bool unaligned_ = false;
};

}  // namespace weft::compiler
