// The frame that each of the tracer's functions is written in.
#pragma once

#include <vector>

#include "absl/functional/function_ref.h"
#include "weft/ir/builder.h"
#include "weft/tracer/ops.h"
#include "weft/tracer/recorder.h"

namespace weft::tracer {

using Values = std::vector<ir::Value>;

// Outside a traced function: traces `record`, which gives `results` tensors, and runs that at once
// on the interpreter.
std::vector<Tensor> Eagerly(size_t results, absl::FunctionRef<std::vector<Tensor>()> record);

// Turns `operands` into values of the current trace, and records what `build` makes of them. With
// no trace, it computes that. An error names the op, the operands' shapes and the site.
std::vector<Tensor> RecordMany(const char* op, Site site, const std::vector<Operand>& operands,
                               size_t results,
                               absl::FunctionRef<Values(Recorder&, const Values&)> build);

inline Tensor Record(const char* op, Site site, const std::vector<Operand>& operands,
                     absl::FunctionRef<ir::Value(Recorder&, const Values&)> build) {
  return RecordMany(op, site, operands, 1, [&](Recorder& recorder, const Values& values) {
    return Values{build(recorder, values)};
  })[0];
}

inline Tensor Record(const char* op, const Operand& x,
                     absl::FunctionRef<ir::Value(Recorder&, ir::Value)> build) {
  return Record(op, x.site, {x}, [&](Recorder& recorder, const Values& values) {
    return build(recorder, values[0]);
  });
}

// A number as a scalar of `dtype`, which must hold it if it is an integer type. A tensor stays as
// it is.
ir::Value ToValue(Recorder& recorder, const Operand& operand, DType dtype);

// Guards on how the shapes broadcast in this call, leaving out their last `skipped` dims. A trace
// that knows which dims are equal compiles to better kernels than one that allows for either, as it
// must for a dim that has no value yet.
void GuardBroadcast(Recorder& recorder, const ir::Shape& a, const ir::Shape& b, size_t skipped = 0);

}  // namespace weft::tracer
