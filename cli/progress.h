// Tells a person at a terminal what is taking time.
#pragma once

#include <future>
#include <string>
#include <thread>

namespace weft::cli {

// Once it has lived for a second, shows `activity` and the time so far on standard error, if that
// is a terminal. It erases the line when it ends.
class Progress {
 public:
  explicit Progress(const std::string& activity);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

 private:
  std::promise<void> done_;
  std::thread thread_;
};

}  // namespace weft::cli
