// Tells a person at a terminal what is taking time.
#pragma once

#include <atomic>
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

  // Adds the share that is done, from 0 to 1, to the line.
  void Show(double done) { percent_ = static_cast<int>(done * 100); }

 private:
  std::atomic<int> percent_ = -1;
  std::promise<void> done_;
  std::thread thread_;
};

}  // namespace weft::cli
