// Lets a thread that is within a run look up now and then, as Python must for Ctrl-C.
#pragma once

#include <chrono>

#include "absl/functional/function_ref.h"

namespace weft {

// While it lives, runs on its thread call `go_on` between steps, at most every 10 ms. They are
// cancelled once that returns false.
class RunWatcher {
 public:
  explicit RunWatcher(absl::FunctionRef<bool()> go_on);
  RunWatcher(const RunWatcher&) = delete;
  RunWatcher& operator=(const RunWatcher&) = delete;
  ~RunWatcher();

  static bool WantsToStop();

 private:
  absl::FunctionRef<bool()> go_on_;
  RunWatcher* outer_;
  std::chrono::steady_clock::time_point last_ = std::chrono::steady_clock::now();
  bool stops_ = false;
};

}  // namespace weft
