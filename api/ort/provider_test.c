/* usage: provider_test PROVIDER MODEL
 * Runs a model that takes one float image through ONNX Runtime's C interface, on Weft alone and on
 * the CPU, at several shapes. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "onnxruntime_c_api.h"

static const char* const kName = "WeftExecutionProvider";
static const OrtApi* api;

static void Require(int holds, const char* message) {
  if (holds) return;
  fprintf(stderr, "%s\n", message);
  exit(1);
}

static void Check(OrtStatus* status) {
  if (status != NULL) Require(0, api->GetErrorMessage(status));
}

static OrtSession* OpenOnWeft(OrtEnv* env, const char* model) {
  const OrtEpDevice* const* devices = NULL;
  size_t count = 0;
  size_t i = 0;
  Check(api->GetEpDevices(env, &devices, &count));
  while (i < count && strcmp(api->EpDevice_EpName(devices[i]), kName) != 0) ++i;
  Require(i < count, "the provider lists no device");

  OrtSessionOptions* options = NULL;
  OrtSession* session = NULL;
  const char* key = "bounds";
  const char* value = "n=1:3";
  Check(api->CreateSessionOptions(&options));
  Check(api->AddSessionConfigEntry(options, "session.disable_cpu_ep_fallback", "1"));
  Check(
      api->SessionOptionsAppendExecutionProvider_V2(options, env, &devices[i], 1, &key, &value, 1));
  Check(api->CreateSession(env, model, options, &session));
  api->ReleaseSessionOptions(options);
  return session;
}

static OrtStatus* Run(OrtSession* session, OrtAllocator* allocator, int64_t n, OrtValue** output) {
  const int64_t dims[] = {n, 3, n + 2, 7};
  OrtValue* input = NULL;
  float* x = NULL;
  char* names[2] = {NULL, NULL};
  Check(
      api->CreateTensorAsOrtValue(allocator, dims, 4, ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT, &input));
  Check(api->GetTensorMutableData(input, (void**)&x));
  for (int64_t i = 0; i < dims[0] * dims[1] * dims[2] * dims[3]; ++i) x[i] = sinf((float)i);
  Check(api->SessionGetInputName(session, 0, allocator, &names[0]));
  Check(api->SessionGetOutputName(session, 0, allocator, &names[1]));
  OrtStatus* status =
      api->Run(session, NULL, (const char* const*)&names[0], (const OrtValue* const*)&input, 1,
               (const char* const*)&names[1], 1, output);
  api->ReleaseValue(input);
  for (int i = 0; i < 2; ++i) allocator->Free(allocator, names[i]);
  return status;
}

int main(int argc, char** argv) {
  Require(argc == 3, "usage: provider_test PROVIDER MODEL");
  api = OrtGetApiBase()->GetApi(ORT_API_VERSION);
  OrtEnv* env = NULL;
  OrtAllocator* allocator = NULL;
  OrtSession* sessions[2] = {NULL, NULL};
  char* provider =
      realpath(argv[1], NULL); /* A relative path would be from ONNX Runtime's folder. */
  Require(provider != NULL, "there is no provider at that path");
  Check(api->CreateEnv(ORT_LOGGING_LEVEL_FATAL, "test", &env));
  Check(api->GetAllocatorWithDefaultOptions(&allocator));
  Check(api->RegisterExecutionProviderLibrary(env, kName, provider));
  free(provider);
  sessions[0] = OpenOnWeft(env, argv[2]);
  Check(api->CreateSession(env, argv[2], NULL, &sessions[1]));

  for (int64_t n = 1; n <= 3; ++n) {
    OrtValue* outputs[2] = {NULL, NULL};
    float* y[2];
    size_t sizes[2];
    for (int i = 0; i < 2; ++i) {
      Check(Run(sessions[i], allocator, n, &outputs[i]));
      Check(api->GetTensorMutableData(outputs[i], (void**)&y[i]));
      Check(api->GetTensorSizeInBytes(outputs[i], &sizes[i]));
    }
    Require(sizes[0] == sizes[1] && sizes[0] > 0, "the sizes differ");
    for (size_t i = 0; i < sizes[0] / sizeof(float); ++i)
      Require(fabsf(y[0][i] - y[1][i]) <= 1e-3F * fabsf(y[1][i]), "the results differ");
    for (int i = 0; i < 2; ++i) api->ReleaseValue(outputs[i]);
  }
  OrtValue* none = NULL;
  OrtStatus* beyond = Run(sessions[0], allocator, 4, &none);
  Require(beyond != NULL && strstr(api->GetErrorMessage(beyond), "above the bound 3") != NULL,
          "the option had no effect");
  api->ReleaseStatus(beyond);

  for (int i = 0; i < 2; ++i) api->ReleaseSession(sessions[i]);
  Check(api->UnregisterExecutionProviderLibrary(env, kName));
  api->ReleaseEnv(env);
  return 0;
}
