// How weft/_session.py runs a model on the caller's thread. This is not public.
#include "weft/runtime/run_watcher.h"
#include "weft/weft.h"

extern "C" {
// weft_session_run, which is cancelled once `go_on` returns 0.
weft_error* weft_python_run(weft_session* session, weft_tensor* const* inputs, size_t input_count,
                            weft_tensor** outputs, size_t output_count, int (*go_on)(double)) {
  const auto ask = [go_on] { return go_on(0) != 0; };
  const weft::RunWatcher watcher(ask);
  return weft_session_run(session, inputs, input_count, outputs, output_count);
}
}
