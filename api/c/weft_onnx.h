/* Weft's compiler, for C. The rules of weft.h hold.
 *
 * These are in libweft_onnx, which has all of libweft too, and is linked in its place.
 *
 * `options` is NULL, or a list of "NAME=VALUE" that ends with NULL, such as
 * {"precision=fp16", "bounds=batch=1:8", NULL}. docs/embedding.md has the names. */
#ifndef WEFT_WEFT_ONNX_H_
#define WEFT_WEFT_ONNX_H_

#include "weft/weft.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Compiles the ONNX file at `path` to a .weft file, which is written whole or not at all. It needs
 * no device. Any thread. */
weft_error* weft_compile_onnx(const char* path, const char* const* options, const char* output);

/* Compiles it for `device`, and loads the result. The caller owns `*model`. Any thread. */
weft_error* weft_model_load_onnx(const weft_device* device, const char* path,
                                 const char* const* options, weft_model** model);

#ifdef __cplusplus
}
#endif

#endif /* WEFT_WEFT_ONNX_H_ */
