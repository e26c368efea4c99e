// A library like that of Pixel phones: it exports no OpenCL function, and hands them out once it
// has been switched on.
#include <dlfcn.h>

namespace {
void* driver = nullptr;
}  // namespace

// NOLINTBEGIN(readability-identifier-naming): the phones' names.
extern "C" void enableOpenCL() { driver = dlopen("libOpenCL.so.1", RTLD_NOW | RTLD_LOCAL); }

extern "C" void* loadOpenCLPointer(const char* name) {
  return driver == nullptr ? nullptr : dlsym(driver, name);
}
// NOLINTEND(readability-identifier-naming)
