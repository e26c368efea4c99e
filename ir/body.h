// Builders for the bodies of control ops, which read values of the builders around them.
#pragma once

#include <set>
#include <string>
#include <utility>
#include <vector>

#include "weft/ir/builder.h"

namespace weft::ir {

class Body : public Builder {
 public:
  // `outer` outlives it.
  explicit Body(Builder* outer);

  // These take any builder, since the outermost is like a body with nothing around it.

  // A value of `builder` or of one around it, as a value of `builder`. What is static is copied,
  // and anything else becomes an input.
  static Value Use(Builder& builder, Value value);
  // The outer builder's nodes for those inputs.
  static const std::vector<NodeId>& Captures(const Builder& builder) { return builder.captures_; }
  // The names of the outermost graph's inputs that `value` is computed from.
  static std::set<std::string> InputsBehind(Value value);
  // Expressions for the elements of a value, once they have been read.
  static const Shape& Remember(Value value, Shape elements) {
    return value.builder().read_[value.id()] = std::move(elements);
  }
  static const Shape* Recall(Value value);
};

inline Value Use(Builder& builder, Value value) { return Body::Use(builder, value); }

}  // namespace weft::ir
