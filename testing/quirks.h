// Ways in which real drivers differ from PoCL, for the shim to imitate.
#pragma once

#include "weft/opencl/driver.h"

namespace weft {

// SmallGpu, with the quirk that WEFT_SHIM_QUIRK names at the time of each call:
//
//   inexact       Divides by a reciprocal, and has sqrt, log and pow an ulp or two low.
//   half          Offers cl_khr_fp16, with clang's _Float16 for the arithmetic.
//   abort         Aborts each kernel, while clFinish reports success.
//   embedded      Has the embedded profile, and builds nothing that names `long`.
//   views         Offers cl_khr_image2d_from_buffer. Such an image has memory of its own, which
//                 serves as long as nothing else reads the buffer.
//   bad_query     Lists first a device whose queries fail.
//   old_gpu       Lists first a GPU of OpenCL 1.1.
//   no_platforms  Has no platform.
//   no_devices    Has a platform with no device.
//
// WEFT_SHIM_MISCOMPILE=OLD=NEW replaces text in every kernel's source.
const opencl::Driver& QuirkyGpu();

}  // namespace weft
