// GoogleTest matchers and macros for absl::Status and absl::StatusOr.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "weft/support/status.h"

namespace weft {

inline absl::Status StatusOf(const absl::Status& status) { return status; }
template <typename T>
absl::Status StatusOf(const absl::StatusOr<T>& result) {
  return result.status();
}

// Matches a failure whose message contains `text`.
MATCHER_P(FailsWith, text, std::string("fails with a message that contains: ") + text) {
  const absl::Status status = StatusOf(arg);
  *result_listener << status;
  return !status.ok() && std::string(status.message()).find(text) != std::string::npos;
}

}  // namespace weft

#define ASSERT_OK(expr) ASSERT_EQ(::weft::StatusOf(expr), absl::OkStatus())
#define EXPECT_OK(expr) EXPECT_EQ(::weft::StatusOf(expr), absl::OkStatus())

// NOLINTBEGIN(bugprone-macro-parentheses): `lhs` may be a declaration.
#define WEFT_ASSERT_OK_AND_ASSIGN(result, lhs, expr) \
  auto result = (expr);                              \
  ASSERT_OK(result);                                 \
  lhs = *std::move(result)
// NOLINTEND(bugprone-macro-parentheses)
#define ASSERT_OK_AND_ASSIGN(lhs, expr) \
  WEFT_ASSERT_OK_AND_ASSIGN(WEFT_CONCAT(weft_result_, __LINE__), lhs, expr)
