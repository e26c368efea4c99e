#include "weft/planner/text.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "absl/strings/numbers.h"
#include "absl/strings/str_join.h"
#include "weft/support/scanner.h"
#include "weft/support/status.h"
#include "weft/symbolic/scan.h"
#include "weft/symbolic/text.h"

namespace weft::planner {
namespace {

constexpr int kVersion = 1;

// Reads `tokens` and then a number.
template <typename T>
absl::Status Scan(Scanner& in, std::initializer_list<absl::string_view> tokens, T& number) {
  for (const absl::string_view token : tokens) WEFT_RETURN_IF_ERROR(in.Expect(token));
  Scanner start = in;
  return absl::SimpleAtoi(in.Word(), &number) ? absl::OkStatus()
                                              : start.Error("expected a whole number in range");
}

absl::StatusOr<std::string> ScanQuoted(Scanner& in) {
  std::optional<std::string> text = in.Quoted();
  if (!text) return in.Error("expected text in quotes");
  return *std::move(text);
}

absl::Status ScanNameAndSize(Scanner& in, Buffer& buffer) {
  WEFT_ASSIGN_OR_RETURN(buffer.name, ScanQuoted(in));
  WEFT_RETURN_IF_ERROR(in.Expect(":"));
  WEFT_ASSIGN_OR_RETURN(buffer.size, ScanExpr(in));
  return absl::OkStatus();
}

absl::Status ScanBlock(Scanner& in, Buffer& block) {
  WEFT_RETURN_IF_ERROR(ScanNameAndSize(in, block));
  WEFT_RETURN_IF_ERROR(Scan(in, {",", "steps"}, block.first_use));
  WEFT_RETURN_IF_ERROR(Scan(in, {}, block.last_use));
  WEFT_RETURN_IF_ERROR(Scan(in, {",", "alignment"}, block.alignment));
  WEFT_RETURN_IF_ERROR(Scan(in, {",", "scope"}, block.scope));
  return Scan(in, {",", "dtype"}, block.dtype);
}

absl::Status ScanBuffer(Scanner& in, Plan& plan) {
  WEFT_RETURN_IF_ERROR(Scan(in, {"in"}, plan.block_of.emplace_back()));
  WEFT_ASSIGN_OR_RETURN(plan.offset_in_block.emplace_back(),
                        in.Consume("at") ? ScanExpr(in) : Expr());
  if (!in.Consume(",")) return absl::OkStatus();
  WEFT_RETURN_IF_ERROR(in.Expect("bounded"));
  return ScanNameAndSize(in, plan.bounded.emplace_back());
}

absl::Status ScanCheck(Scanner& in, Check& check) {
  WEFT_ASSIGN_OR_RETURN(check.condition, ScanCondition(in));
  WEFT_RETURN_IF_ERROR(in.Expect(","));
  WEFT_ASSIGN_OR_RETURN(check.message, ScanQuoted(in));
  return absl::OkStatus();
}

std::string NameAndSize(const Buffer& buffer) {
  return absl::StrCat(Quote(buffer.name), ": ", ToString(buffer.size));
}

}  // namespace

std::string ToString(const Plan& plan) {
  std::string text = absl::StrCat("plan ", kVersion, "\n");
  for (const Buffer& block : plan.blocks) {
    absl::StrAppend(&text, "block ", NameAndSize(block), ", steps ", block.first_use, " ",
                    block.last_use, ", alignment ", block.alignment, ", scope ", block.scope,
                    ", dtype ", block.dtype, "\n");
  }
  for (size_t i = 0; i < plan.block_of.size(); ++i) {
    absl::StrAppend(&text, "buffer in ", plan.block_of[i]);
    if (i < plan.offset_in_block.size() && plan.offset_in_block[i] != 0)
      absl::StrAppend(&text, " at ", ToString(plan.offset_in_block[i]));
    if (i < plan.bounded.size()) absl::StrAppend(&text, ", bounded ", NameAndSize(plan.bounded[i]));
    text += "\n";
  }
  for (const std::vector<int>& order : plan.orders)
    absl::StrAppend(&text, "order ", absl::StrJoin(order, " "), "\n");
  for (const Check& check : plan.checks)
    absl::StrAppend(&text, "require ", ToString(check.condition), ", ", Quote(check.message), "\n");
  return text + "end\n";
}

absl::StatusOr<Plan> ParsePlan(absl::string_view text) {
  Scanner in(text);
  int version = 0;
  WEFT_RETURN_IF_ERROR(Scan(in, {"plan"}, version));
  if (version != kVersion)
    return Unsupported("the plan is of version ", version, ", but this Weft reads ", kVersion);
  Plan plan;
  while (in.Consume("block")) WEFT_RETURN_IF_ERROR(ScanBlock(in, plan.blocks.emplace_back()));
  while (in.Consume("buffer")) WEFT_RETURN_IF_ERROR(ScanBuffer(in, plan));
  while (in.Consume("order")) {
    for (int& block : plan.orders.emplace_back(plan.blocks.size()))
      WEFT_RETURN_IF_ERROR(Scan(in, {}, block));
  }
  while (in.Consume("require")) WEFT_RETURN_IF_ERROR(ScanCheck(in, plan.checks.emplace_back()));
  WEFT_RETURN_IF_ERROR(in.Expect("end"));
  if (!in.AtEnd()) return in.Error("expected nothing after the end of the plan");
  if (std::ranges::count(plan.offset_in_block, Expr()) == std::ssize(plan.offset_in_block))
    plan.offset_in_block.clear();
  WEFT_RETURN_IF_ERROR(Placer::Create(plan).status());
  return plan;
}

}  // namespace weft::planner
