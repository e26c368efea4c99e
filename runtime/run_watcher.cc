#include "weft/runtime/run_watcher.h"

#include <utility>

namespace weft {
namespace {

constexpr std::chrono::milliseconds kInterval(10);

thread_local RunWatcher* current = nullptr;

}  // namespace

RunWatcher::RunWatcher(absl::FunctionRef<bool()> go_on)
    : go_on_(go_on), outer_(std::exchange(current, this)) {}

RunWatcher::~RunWatcher() { current = outer_; }

bool RunWatcher::WantsToStop() {
  RunWatcher* const watcher = current;
  if (watcher == nullptr) return false;
  const auto now = std::chrono::steady_clock::now();
  if (!watcher->stops_ && now - watcher->last_ >= kInterval) {
    watcher->last_ = now;
    watcher->stops_ = !watcher->go_on_();
  }
  return watcher->stops_;
}

}  // namespace weft
