// The OpenCL C of a program. Each kernel and function is there once, whichever steps use it.
#pragma once

#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

namespace weft {

inline constexpr const char* kEnableFp64 = "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n";
// With this build option, a fallback takes each weight that is a texture as a buffer of its bytes.
inline constexpr const char* kTexelsInBuffers = "-DTEXELS_IN_BUFFERS";

struct KernelTable {
  // A kernel's arguments are, in order: an image, or a buffer and a `uint` offset in elements, for
  // each of the step's tensors; an `int` for each scalar; a `long` for each wide one; the `int`
  // number of the band, if the step has bands; the `int` number of work-items; and, if the step has
  // faults, a `__global int*` status and the `int` number of its first fault. Work-items are
  // numbered across a 2-D range, and those past the count do nothing.
  struct Kernel {
    std::string name;
    std::string source;
    int work_group_size = 1;
    std::vector<int> functions;  // All that it needs.
    bool needs_fp64 = false;
  };

  // What kernels share: functions, macros and samplers. Each uses only earlier ones.
  std::vector<std::string> functions;
  std::vector<Kernel> kernels;
};

// What a driver needs to build those kernels together.
std::string SourceOf(const KernelTable& table, const std::set<int>& kernels);

// What a kernel's source has before its list of parameters.
std::string KernelHeading(const std::string& name, int work_group_size);

// A kernel with work-groups of one may only call a function of this name, which stands before it.
// That takes the kernel's arguments, and then the `size_t` number of the work-item.
std::string BodyName(const std::string& kernel);
// The source of that function, or nothing.
std::string BodyOf(const KernelTable::Kernel& kernel);

class KernelTableBuilder {
 public:
  struct Draft {
    std::string stem;        // Of its name, which ends in its number.
    std::string definition;  // From the list of parameters on.
    int work_group_size = 1;
    // By name. One may use only those whose names sort before its own.
    std::map<std::string, std::string> functions;
    bool needs_fp64 = false;
    // What only this kernel uses. Here and in the definition, `$` stands for the kernel's name.
    std::string preface;
  };

  // Returns its number, which is that of an earlier one with the same text and size.
  int Add(Draft kernel);
  KernelTable Finish() &&;

 private:
  std::vector<KernelTable::Kernel> kernels_;
  std::map<std::pair<int, std::string>, int> numbers_;
  // The source of each, and the kernels that need it.
  std::map<std::string, std::pair<std::string, std::vector<int>>> functions_;
};

}  // namespace weft
