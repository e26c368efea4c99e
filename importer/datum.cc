#include "weft/importer/datum.h"

#include "weft/ir/body.h"
#include "weft/support/status.h"

namespace weft::onnx {

Datum Use(ir::Builder& builder, Datum datum) {
  const auto use = [&](ir::Value& value) { value = ir::Use(builder, value); };
  if (datum.tensor) use(*datum.tensor);
  if (datum.packed) use(*datum.packed);
  if (!datum.sequence) return datum;
  for (ir::Value& value : datum.sequence->loose) use(value);
  if (std::optional<Packed>& packed = datum.sequence->packed) {
    use(packed->flat);
    use(packed->dims);
  }
  return datum;
}

ir::Value TensorOf(ir::Builder& builder, const Datum& datum) {
  if (datum.tensor) return *datum.tensor;
  return builder.Fail(Unsupported(datum.sequence ? "a sequence" : "an empty optional",
                                  " stands where a tensor is needed"));
}

}  // namespace weft::onnx
