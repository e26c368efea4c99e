// Ops that slide a window over the spatial axes: pooling and convolution.
#include "weft/ir/op_kind.h"
#include "weft/ir/ops/op_def.h"
#include "weft/tensor/strided.h"

namespace weft::ir {
namespace {

absl::StatusOr<Type> InferSlide(Inference& in, const Dims& window) {
  Type type = in.type(0);
  const int spatial = type.rank() - 2;
  if (type.dtype == DType::kBool) return Invalid(Name(in.node().op), " does not take bool");
  WEFT_ASSIGN_OR_RETURN(const Dims strides, in.Ints("strides", spatial, 1));
  WEFT_ASSIGN_OR_RETURN(const Dims dilations, in.Ints("dilations", spatial, 1));
  WEFT_ASSIGN_OR_RETURN(const Shape low, in.Sizes("low", spatial));
  WEFT_ASSIGN_OR_RETURN(const Shape high, in.Sizes("high", spatial));
  for (int i = 0; i < spatial; ++i) {
    if (window[i] < 1) return in.Error("the window is empty");
    const Expr padded = low[i] + type.shape[i + 2] + high[i];
    const Expr reach = Expr(window[i] - 1) * dilations[i] + 1;
    WEFT_RETURN_IF_ERROR(in.Require(Le(reach, padded), "the input is smaller than the window"));
    type.shape[i + 2] = FloorDiv(padded - reach, strides[i]) + 1;
  }
  return type;
}

// Visits the taps of the window of result element `index` that fall within the input, with the
// offset in one channel of the input and the position in the window.
void ForEachTap(Evaluation& e, const Dims& window, const Dims& index,
                absl::FunctionRef<void(int64_t offset, int64_t tap)> visit) {
  const Dims& dims = e.operands[0].dims();
  const Dims& strides = e.attrs["strides"];
  const Dims& dilations = e.attrs["dilations"];
  const Dims& low = e.attrs["low"];
  ForEachIndex(window, [&](const Dims& tap, int64_t position) {
    int64_t offset = 0;
    for (size_t i = 0; i < window.size(); ++i) {
      const int64_t at = index[i + 2] * strides[i] + tap[i] * dilations[i] - low[i];
      if (at < 0 || at >= dims[i + 2]) return;
      offset = offset * dims[i + 2] + at;
    }
    visit(offset, position);
  });
}

absl::StatusOr<Type> InferWindow(Inference& in) {
  if (in.type(0).rank() < 3) return in.Error("pooling needs a batch, channels and a spatial axis");
  WEFT_ASSIGN_OR_RETURN(const Dims window, in.Ints("window", in.type(0).rank() - 2));
  return InferSlide(in, window);
}

absl::Status EvaluateWindow(Evaluation& e) {
  const HostTensor& x = e.operands[0];
  const Dims strides = RowMajorStrides(x.dims());
  const Accumulator empty(Combiner(e.node.op), x.dtype());
  ForEachIndex(e.result.dims(), [&](const Dims& index, int64_t position) {
    Accumulator total = empty;
    ForEachTap(e, e.attrs["window"], index, [&](int64_t offset, int64_t) {
      total.Add(x, index[0] * strides[0] + index[1] * strides[1] + offset);
    });
    total.Store(e.result, position);
  });
  return absl::OkStatus();
}

absl::StatusOr<Type> InferConv(Inference& in) {
  WEFT_RETURN_IF_ERROR(in.RequireSameDType(0, 1));
  if (in.type(0).rank() < 3 || in.type(0).rank() != in.type(1).rank()) {
    return in.Error("the input and the weights need the same rank, of at least 3");
  }
  const std::optional<Dims> weights = StaticDims(in.type(1).shape);
  if (!weights) return Unsupported("the weights' shape is not static: ", ToString(in.type(1)));
  WEFT_ASSIGN_OR_RETURN(const Dims groups, in.Ints("groups", 1, 1));
  if ((*weights)[0] % groups[0] != 0)
    return in.Error("the groups do not divide the output channels");
  WEFT_RETURN_IF_ERROR(in.Require(Eq(in.type(0).shape[1], Expr((*weights)[1]) * groups[0]),
                                  "the channels of the input and the weights differ"));
  WEFT_ASSIGN_OR_RETURN(Type type, InferSlide(in, Dims(weights->begin() + 2, weights->end())));
  type.shape[1] = (*weights)[0];
  return type;
}

absl::Status EvaluateConv(Evaluation& e) {
  const HostTensor& x = e.operands[0];
  const HostTensor& w = e.operands[1];
  const Dims x_strides = RowMajorStrides(x.dims());
  const Dims w_strides = RowMajorStrides(w.dims());
  const Dims window(w.dims().begin() + 2, w.dims().end());
  const int64_t channels = w.dims()[1];
  const int64_t filters = w.dims()[0] / e.attrs["groups"][0];
  const Accumulator empty(Op::kAdd, x.dtype());
  ForEachIndex(e.result.dims(), [&](const Dims& index, int64_t position) {
    Accumulator total = empty;
    const int64_t image = index[0] * x_strides[0] + index[1] / filters * channels * x_strides[1];
    ForEachTap(e, window, index, [&](int64_t offset, int64_t tap) {
      for (int64_t c = 0; c < channels; ++c) {
        total.AddProduct(x, image + c * x_strides[1] + offset, w,
                         index[1] * w_strides[0] + c * w_strides[1] + tap);
      }
    });
    total.Store(e.result, position);
  });
  return absl::OkStatus();
}

}  // namespace

std::vector<OpDef> WindowOps() {
  return {{Op::kWindowSum, "window_sum", OpKind::kWindow, 1, InferWindow, EvaluateWindow},
          {Op::kWindowMax, "window_max", OpKind::kWindow, 1, InferWindow, EvaluateWindow},
          {Op::kConv, "conv", OpKind::kContraction, 2, InferConv, EvaluateConv}};
}

}  // namespace weft::ir
