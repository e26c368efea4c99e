// Reads a node's elements near one index, through a pointer that is worked out once. Loops then add
// only their own variables, which drivers turn into much better addressing.
#pragma once

#include <optional>
#include <string>

#include "weft/compiler/codegen/emitter.h"

namespace weft::compiler {

class Cursor {
 public:
  Cursor(Emitter& emitter, ir::NodeId id, Index origin)
      : emitter_(&emitter), id_(id), accessor_(emitter.Locate(id, origin)) {
    if (accessor_) accessor_ = accessor_->From(origin);
  }

  // One with no pointer of its own.
  Cursor(Emitter& emitter, ir::NodeId id) : emitter_(&emitter), id_(id) {}

  // Unless `condition` holds, later loads read `otherwise`, at their distance from the origin.
  void Redirect(const Predicate& condition, const Accessor& otherwise) {
    if (accessor_) accessor_ = accessor_->Or(condition, otherwise);
  }

  Val Load(Index index) const {
    if (!accessor_) return emitter_->Emit(id_, index);
    emitter_->Locate(id_, index);
    return accessor_->Load(index);
  }

 private:
  Emitter* emitter_;
  ir::NodeId id_;
  std::optional<Accessor> accessor_;  // Empty if it has no pointer, as for a uniform constant.
};

}  // namespace weft::compiler
