// The kernel that runs a chain (chain.h), and the list that it reads.
#pragma once

#include <set>
#include <string>

#include "weft/opencl/device_info.h"
#include "weft/program/program.h"

namespace weft {

inline constexpr const char* kChainKernel = "chain";
// Its arguments are the list's address on the host, the number of steps, whether to time them, and
// this many buffers.
inline constexpr int kChainBuffers = 32;
// The list is of 64-bit words. It starts with counters, which are zero and this far apart: one, and
// one for each work-item. Each step then has the number of its own words, its kernel, its
// work-items, the address of the status, the address of each tensor, its scalar arguments, and a
// word that gets the processor's clock at its end. The list's word 1 gets the clock at the start,
// and word 2 counts the work-items that have begun.
inline constexpr int kChainCounterStride = 16;
// In place of a kernel, for a step that copies bytes. After its one work-item it has the address to
// write, the address to read, and their count.
inline constexpr int kChainCopy = -1;
// An address is the number of a buffer, shifted by this, plus an offset in bytes.
// With the number kChainBuffers, the offset is an address of the host's.
inline constexpr int kChainBufferShift = 56;

// Those of the program's main lists that the device runs in chains.
std::set<int> ChainedKernels(const opencl::DeviceInfo& device, const Program& program);

// SourceOf(program.kernels, kernels), with the one kernel in place of those that are `chained`.
std::string SourceWithChain(const Program& program, const std::set<int>& kernels,
                            const std::set<int>& chained);

}  // namespace weft
