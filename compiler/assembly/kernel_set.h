// Decides which launches of a program share a kernel. A driver takes from 20 to 200 ms to build
// each, so that is most of a first load.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "weft/compiler/assembly/shared_kernel.h"
#include "weft/program/program.h"

namespace weft::compiler {

class KernelSet {
 public:
  // `lockstep` is the profile's.
  explicit KernelSet(bool lockstep) : lockstep_(lockstep) {}

  // Returns the number that a step has for its kernel until Finish.
  int Add(KernelText kernel);
  // Gives the steps their shared kernels, and the arguments that those take. What only a fallback
  // launches is kept apart, so that it need not be built.
  KernelTable Finish(std::vector<Region>& regions) &&;

 private:
  using Family = std::vector<const OutlinedKernel*>;

  // Cuts kernels that could all be one into those that should.
  std::vector<Family> Divide(const Family& family) const;

  bool lockstep_;
  Numbering numbering_;
  std::map<std::string, int> numbers_;
  std::vector<OutlinedKernel> kernels_;
};

}  // namespace weft::compiler
