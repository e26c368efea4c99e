/* Weft's runtime, for C: loads a .weft file and runs it at any shape.
 *
 * Errors. A function that can fail returns NULL on success, and otherwise an error that the caller
 * frees. Its results are then NULL.
 *
 * Ownership. What a function gives through its last parameter is the caller's, to free with the
 * function of its type, which takes NULL too. Handles may be freed in any order: each keeps alive
 * what it needs. Nothing that is passed in is kept, unless a declaration says so.
 *
 * Paths are UTF-8 on Windows.
 *
 * Threads. One thread uses a session at a time. Any number may use any other handle at once. */
#ifndef WEFT_WEFT_H_
#define WEFT_WEFT_H_

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct weft_error weft_error;
typedef struct weft_device weft_device;
typedef struct weft_model weft_model;
typedef struct weft_port weft_port;
typedef struct weft_run weft_run;
typedef struct weft_session weft_session;
typedef struct weft_tensor weft_tensor;

/* One of the values below, to which later releases may add. A bool is one byte, 0 or 1. */
typedef int32_t weft_dtype;
enum { /* NOLINT(performance-enum-size) */
       WEFT_BOOL,
       WEFT_INT8,
       WEFT_UINT8,
       WEFT_INT16,
       WEFT_UINT16,
       WEFT_INT32,
       WEFT_UINT32,
       WEFT_INT64,
       WEFT_UINT64,
       WEFT_FLOAT16,
       WEFT_FLOAT32,
       WEFT_FLOAT64
};

/* Likewise. */
typedef int32_t weft_error_kind;
enum {                           /* NOLINT(performance-enum-size) */
       WEFT_ERROR_OTHER,         /* Mostly, a call to the driver failed. */
       WEFT_ERROR_INVALID,       /* An argument, a file or a tensor is wrong or missing. */
       WEFT_ERROR_UNSUPPORTED,   /* It is valid, but Weft or the device cannot do it. */
       WEFT_ERROR_OUT_OF_MEMORY, /* On the host or the device. */
       WEFT_ERROR_NO_DEVICE,     /* There is none, or it is lost. */
       WEFT_ERROR_CANCELLED      /* By weft_run_cancel, or by a load's on_progress. */
};

/* Such as "0.1.0". The string is static. Any thread. */
const char* weft_version(void);

/* In bytes; 0 for what is not a dtype. Any thread. */
size_t weft_dtype_size(weft_dtype dtype);

/* Any thread. The message names the cause, and is the error's. */
const char* weft_error_message(const weft_error* error);
weft_error_kind weft_error_get_kind(const weft_error* error);
void weft_error_free(weft_error* error);

/* `selector` is a position in `weft devices` or part of a name; NULL is the first GPU, or else the
 * first device. Built kernels are kept in `cache_folder`; NULL is the default, and "" none.
 * The caller owns `*device`. Any thread. */
weft_error* weft_device_open(const char* selector, const char* cache_folder, weft_device** device);
/* The string is the device's. Any thread. */
const char* weft_device_name(const weft_device* device);
void weft_device_free(weft_device* device);

/* These build every kernel and put the weights on the device. `bytes` may be freed afterwards.
 * The caller owns `*model`. Any thread. */
weft_error* weft_model_load_file(const weft_device* device, const char* path, weft_model** model);
weft_error* weft_model_load_memory(const weft_device* device, const void* bytes, size_t size,
                                   weft_model** model);

/* Start from `weft_load_options options = {sizeof(options)}`, since later releases may add members.
 * The functions are called on the thread that loads, and only until the load returns. */
typedef struct weft_load_options {
  size_t size;
  /* A file that `weft prebuild` has written, by its path or else as its bytes. One that cannot be
   * read or does not suit is passed over, with a notice. */
  const char* prebuilt_path;
  const void* prebuilt_bytes;
  size_t prebuilt_size;
  /* `done` rises from 0 to 1. If this returns 0, the load ends with WEFT_ERROR_CANCELLED once the
   * driver has finished the programs that it is in. */
  int (*on_progress)(void* context, double done);
  /* With NULL, notices go to standard error. */
  void (*on_notice)(void* context, const char* notice);
  void* context;
} weft_load_options;
/* As the two above, which are these with NULL for `options`. */
weft_error* weft_model_load_file_with(const weft_device* device, const char* path,
                                      const weft_load_options* options, weft_model** model);
weft_error* weft_model_load_memory_with(const weft_device* device, const void* bytes, size_t size,
                                        const weft_load_options* options, weft_model** model);

/* Likewise, from the `length` bytes at `offset` of an open file, such as an asset within an
 * application's package. The descriptor stays the caller's, and keeps its position. On Windows this
 * is WEFT_ERROR_UNSUPPORTED. */
weft_error* weft_model_load_descriptor(const weft_device* device, int descriptor, uint64_t offset,
                                       uint64_t length, const weft_load_options* options,
                                       weft_model** model);

/* A port is the model's, and NULL past the last. Any thread. */
size_t weft_model_input_count(const weft_model* model);
size_t weft_model_output_count(const weft_model* model);
const weft_port* weft_model_input(const weft_model* model, size_t position);
const weft_port* weft_model_output(const weft_model* model, size_t position);
/* On a CPU driver, freeing the last of a model and its sessions writes its kernels to the cache. */
void weft_model_free(weft_model* model);

/* Strings are the model's. Any thread. */
const char* weft_port_name(const weft_port* port);
weft_dtype weft_port_dtype(const weft_port* port);
size_t weft_port_rank(const weft_port* port);
/* -1 if the dim is dynamic, or past the last. */
int64_t weft_port_dim(const weft_port* port, size_t axis);
/* A dynamic dim's name or expression, such as "seq" or "past + seq"; otherwise NULL. */
const char* weft_port_dim_name(const weft_port* port, size_t axis);

/* A tensor over the caller's `size` bytes, which are dense and row-major. They are not copied: they
 * must stay until the tensor is freed, and may change between runs. The caller owns `*tensor`. Any
 * thread. */
weft_error* weft_tensor_over_memory(weft_dtype dtype, const int64_t* dims, size_t rank,
                                    const void* bytes, size_t size, weft_tensor** tensor);
/* Pointers are the tensor's. Any thread. */
weft_dtype weft_tensor_dtype(const weft_tensor* tensor);
size_t weft_tensor_rank(const weft_tensor* tensor);
const int64_t* weft_tensor_dims(const weft_tensor* tensor);
size_t weft_tensor_bytes(const weft_tensor* tensor);
/* NULL if the tensor is on the device. */
const void* weft_tensor_data(const weft_tensor* tensor);
/* Copies the elements, from wherever they are, to the caller's `size` bytes. Any thread. */
weft_error* weft_tensor_read(const weft_tensor* tensor, void* bytes, size_t size);
void weft_tensor_free(weft_tensor* tensor);

/* A queue and the memory of one run. Sessions share their model's weights. The caller owns
 * `*session`. Any thread. */
weft_error* weft_session_create(const weft_model* model, weft_session** session);
/* Inputs and outputs are in the model's order, and the caller owns each new output. It returns when
 * the device has finished. After an error the session can be used again, unless the kind is
 * WEFT_ERROR_NO_DEVICE. One thread at a time. */
weft_error* weft_session_run(weft_session* session, weft_tensor* const* inputs, size_t input_count,
                             weft_tensor** outputs, size_t output_count);
/* The same, but the outputs stay on the device, where they can be the inputs of later runs. */
weft_error* weft_session_run_on_device(weft_session* session, weft_tensor* const* inputs,
                                       size_t input_count, weft_tensor** outputs,
                                       size_t output_count);
/* The same, but output i is written to the caller's `buffers[i]`, which has room for `sizes[i]`
 * bytes. `outputs[i]` is a tensor over the part that was written, as from weft_tensor_over_memory,
 * and gives the dims. If a buffer turns out too small, none is written, and the error has the size
 * that it needs; a model's state has then moved on all the same. */
weft_error* weft_session_run_into(weft_session* session, weft_tensor* const* inputs,
                                  size_t input_count, void* const* buffers, const size_t* sizes,
                                  weft_tensor** outputs, size_t output_count);
/* For a model that was compiled with state, which each session keeps on the device. It starts
 * empty, and a run that fails leaves it as it was. Truncating keeps its first `length` positions.
 * Between runs, and one thread at a time. */
weft_error* weft_session_reset_state(weft_session* session);
weft_error* weft_session_truncate_state(weft_session* session, int64_t length);
/* These two return at once, and the run goes on in a thread of its own. Until it has ended, the
 * session refuses another, and the memory under the inputs must stay as it is. The caller owns
 * `*run`. One thread at a time. */
weft_error* weft_session_start(weft_session* session, weft_tensor* const* inputs,
                               size_t input_count, weft_run** run);
weft_error* weft_session_start_on_device(weft_session* session, weft_tensor* const* inputs,
                                         size_t input_count, weft_run** run);
/* Returns at once. The run ends within 100 ms plus the kernel that the device is in, with
 * WEFT_ERROR_CANCELLED unless it has finished by then. Any thread. */
void weft_run_cancel(const weft_run* run);
/* 1 if the run has ended, after waiting for up to `milliseconds`; else 0. Any thread. */
int weft_run_wait_for(const weft_run* run, int64_t milliseconds);
/* Waits for the end, and gives what weft_session_run would. Any thread. */
weft_error* weft_run_wait(const weft_run* run, weft_tensor** outputs, size_t output_count);
/* Cancels the run, and waits for it to end. */
void weft_run_free(weft_run* run);

/* Frees the session's device memory, until its next run. One thread at a time. */
void weft_session_trim(weft_session* session);
void weft_session_free(weft_session* session);

#ifdef __cplusplus
}
#endif

#endif /* WEFT_WEFT_H_ */
