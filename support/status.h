// Macros and helpers for returning and annotating absl::Status.
#pragma once

#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"

#define WEFT_CONCAT_INNER(a, b) a##b
#define WEFT_CONCAT(a, b) WEFT_CONCAT_INNER(a, b)

#define WEFT_RETURN_IF_ERROR(expr)                                                \
  do {                                                                            \
    if (absl::Status weft_status = (expr); !weft_status.ok()) return weft_status; \
  } while (false)

// NOLINTBEGIN(bugprone-macro-parentheses): `lhs` may be a declaration.
#define WEFT_ASSIGN_OR_RETURN_INNER(result, lhs, expr) \
  auto result = (expr);                                \
  if (!result.ok()) return std::move(result).status(); \
  lhs = *std::move(result)
// NOLINTEND(bugprone-macro-parentheses)

#define WEFT_ASSIGN_OR_RETURN(lhs, expr) \
  WEFT_ASSIGN_OR_RETURN_INNER(WEFT_CONCAT(weft_result_, __LINE__), lhs, expr)

namespace weft {

template <typename... Parts>
absl::Status Invalid(const Parts&... parts) {
  return absl::InvalidArgumentError(absl::StrCat(parts...));
}

// For input that is valid, but asks for something that Weft cannot do.
template <typename... Parts>
absl::Status Unsupported(const Parts&... parts) {
  return absl::UnimplementedError(absl::StrCat(parts...));
}

// Puts "<where>: " before the message of a failed status, and keeps its code.
template <typename... Parts>
absl::Status Annotate(const absl::Status& status, const Parts&... where) {
  if (status.ok()) return status;
  return absl::Status(status.code(), absl::StrCat(where..., ": ", status.message()));
}

template <typename T, typename... Parts>
absl::StatusOr<T> Annotate(absl::StatusOr<T> result, const Parts&... where) {
  if (result.ok()) return result;
  return Annotate(result.status(), where...);
}

}  // namespace weft
