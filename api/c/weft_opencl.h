/* Runs Weft in an application's own OpenCL context, queue and buffers. The rules of weft.h hold.
 *
 * Weft takes a reference of its own to each object, so the application may release its one. */
#ifndef WEFT_WEFT_OPENCL_H_
#define WEFT_WEFT_OPENCL_H_

#include <CL/cl.h>

#include "weft/weft.h"

#ifdef __cplusplus
extern "C" {
#endif

/* As weft_device_open. The caller owns `*device`. Any thread. */
weft_error* weft_device_in_context(cl_context context, cl_device_id id, const char* cache_folder,
                                   weft_device** device);

/* `queue` is in order, and for the model's device and context. A run follows the commands that are
 * in it. The caller owns `*session`. Any thread. */
weft_error* weft_session_create_on_queue(const weft_model* model, cl_command_queue queue,
                                         weft_session** session);

/* A tensor over the start of `buffer`, which is not copied and may change between runs. The caller
 * owns `*tensor`. Any thread. */
weft_error* weft_tensor_over_buffer(const weft_device* device, weft_dtype dtype,
                                    const int64_t* dims, size_t rank, cl_mem buffer,
                                    weft_tensor** tensor);

/* Copies a tensor that is on the device into `buffer`, from byte `offset`, and waits for that. No
 * command of the application's may be using that range. Any thread. */
weft_error* weft_tensor_copy_to_buffer(const weft_tensor* tensor, cl_mem buffer, size_t offset);

#ifdef __cplusplus
}
#endif

#endif /* WEFT_WEFT_OPENCL_H_ */
