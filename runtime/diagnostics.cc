#include "weft/runtime/diagnostics.h"

#include <utility>

#include "weft/runtime/engine.h"

namespace weft {

absl::StatusOr<Session> CreateSession(std::shared_ptr<const Model> model, Diagnostics diagnostics) {
  return Engine::NewSession(std::move(model), {}, diagnostics);
}

const RunStats& LastRun(const Session& session) { return Engine::Of(session).stats(); }

}  // namespace weft
