/* Runs a .weft file on zeros, with every dynamic dim at SIZE, and describes its outputs.
 *
 *     run_zeros MODEL.weft SIZE */
#include <stdio.h>
#include <stdlib.h>
#include <weft/weft.h>

enum { kMostPorts = 64, kMostDims = 12 }; /* NOLINT(performance-enum-size) */

static void check(weft_error* error) {
  if (error == NULL) return;
  fprintf(stderr, "%s\n", weft_error_message(error));
  weft_error_free(error);
  exit(1);
}

/* The caller frees `*memory` after the tensor. */
static weft_tensor* zeros(const weft_port* port, int64_t size, void** memory) {
  int64_t dims[kMostDims];
  size_t bytes = weft_dtype_size(weft_port_dtype(port));
  for (size_t axis = 0; axis < weft_port_rank(port); ++axis) {
    dims[axis] = weft_port_dim(port, axis) < 0 ? size : weft_port_dim(port, axis);
    bytes *= dims[axis];
  }
  *memory = calloc(bytes, 1);
  weft_tensor* tensor;
  check(weft_tensor_over_memory(weft_port_dtype(port), dims, weft_port_rank(port), *memory, bytes,
                                &tensor));
  return tensor;
}

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  weft_device* device;
  weft_model* model;
  weft_session* session;
  check(weft_device_open(NULL, NULL, &device));
  check(weft_model_load_file(device, argv[1], &model));
  check(weft_session_create(model, &session));

  const size_t input_count = weft_model_input_count(model);
  const size_t output_count = weft_model_output_count(model);
  if (input_count > kMostPorts || output_count > kMostPorts) return 1;
  void* memory[kMostPorts];
  weft_tensor* inputs[kMostPorts];
  weft_tensor* outputs[kMostPorts];
  for (size_t i = 0; i < input_count; ++i)
    inputs[i] = zeros(weft_model_input(model, i), strtoll(argv[2], NULL, 10), &memory[i]);
  check(weft_session_run(session, inputs, input_count, outputs, output_count));

  for (size_t i = 0; i < output_count; ++i) {
    printf("%s: %zu bytes", weft_port_name(weft_model_output(model, i)),
           weft_tensor_bytes(outputs[i]));
    if (weft_tensor_dtype(outputs[i]) == WEFT_FLOAT32 && weft_tensor_bytes(outputs[i]) > 0)
      printf(", starting %g", *(const float*)weft_tensor_data(outputs[i]));
    printf("\n");
    weft_tensor_free(outputs[i]);
  }
  for (size_t i = 0; i < input_count; ++i) {
    weft_tensor_free(inputs[i]);
    free(memory[i]);
  }
  weft_session_free(session);
  weft_model_free(model);
  weft_device_free(device);
  return 0;
}
