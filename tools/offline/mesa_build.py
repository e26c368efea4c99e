"""Builds each file on the first OpenCL GPU, so that the driver prints its assembly.

usage: mesa_build.py OPTIONS FILE...   It runs under the Python of one of the Mesa folders.
"""

import ctypes
import sys
from pathlib import Path

GPU = ctypes.c_ulong(4)
BUILD_LOG = 0x1183


def main() -> None:
    cl, handle = ctypes.CDLL("libOpenCL.so.1"), ctypes.c_void_p
    cl.clCreateContext.restype = cl.clCreateProgramWithSource.restype = handle
    platform, device = handle(), handle()
    cl.clGetPlatformIDs(1, ctypes.byref(platform), None)
    if cl.clGetDeviceIDs(platform, GPU, 1, ctypes.byref(device), None):
        sys.exit("no device")
    context = handle(cl.clCreateContext(None, 1, ctypes.byref(device), None, None, None))
    for file in sys.argv[2:]:
        print("@@begin", flush=True)
        text = ctypes.c_char_p(Path(file).read_bytes())
        program = handle(cl.clCreateProgramWithSource(context, 1, ctypes.byref(text), None, None))
        if cl.clBuildProgram(program, 1, ctypes.byref(device), sys.argv[1].encode(), None, None):
            log = ctypes.create_string_buffer(1 << 16)
            size = ctypes.c_size_t(len(log))
            cl.clGetProgramBuildInfo(program, device, BUILD_LOG, size, log, None)
            print(log.value.decode(), flush=True)
        ctypes.CDLL(None).fflush(None)


if __name__ == "__main__":
    main()
