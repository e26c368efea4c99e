#include "weft/cli/progress.h"

#include <chrono>
#include <iostream>
#include <utility>

#include "weft/support/scanner.h"
#include "weft/support/system.h"

namespace weft::cli {

Progress::Progress(const std::string& activity) {
  if (!sys::IsTerminal(stderr)) return;
  thread_ = std::thread([this, activity = Printable(activity), done = done_.get_future()] {
    constexpr const char* kEraseLine = "\r\x1b[K";
    int seconds = 0;
    while (done.wait_for(std::chrono::seconds(1)) == std::future_status::timeout) {
      std::cerr << kEraseLine << activity << "... " << ++seconds << " s";
      if (const int percent = percent_; percent >= 0) std::cerr << ", " << percent << "%";
      std::cerr << std::flush;
    }
    if (seconds > 0) std::cerr << kEraseLine << std::flush;
  });
}

Progress::~Progress() {
  done_.set_value();
  if (thread_.joinable()) thread_.join();
}

}  // namespace weft::cli
