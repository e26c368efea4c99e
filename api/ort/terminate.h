// RunOptions' `terminate`, which ONNX Runtime itself reads only between nodes.
#pragma once

#include <atomic>

#include "weft/api/ort/host.h"

namespace weft::ort {

// Notes the options of the run that this thread is in, or null at its end.
void SetRunOptions(const OrtRunOptions* options);

// Their flag, or else one that is never set.
const std::atomic<bool>& TerminateFlag();

}  // namespace weft::ort
