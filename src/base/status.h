#pragma once

#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"

// Returns from the calling function if an absl::Status is not OK.
#define LEDE_RETURN_IF_ERROR(expression)       \
  do {                                         \
    absl::Status lede_status = (expression);   \
    if (!lede_status.ok()) return lede_status; \
  } while (false)

// Moves an absl::StatusOr's value into `target`, or returns its error.
#define LEDE_ASSIGN_OR_RETURN(target, expression) \
  LEDE_ASSIGN_OR_RETURN_VIA(LEDE_JOIN(lede_result_, __LINE__), target, expression)

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are declarations.
#define LEDE_ASSIGN_OR_RETURN_VIA(result, target, expression) \
  auto result = (expression);                                 \
  if (!result.ok()) return result.status();                   \
  target = *std::move(result)
// NOLINTEND(bugprone-macro-parentheses)
#define LEDE_JOIN(a, b) LEDE_JOIN_EXPANDED(a, b)
#define LEDE_JOIN_EXPANDED(a, b) a##b

namespace lede {

// An INVALID_ARGUMENT status whose message is the pieces, joined.
template <typename... Pieces>
absl::Status Invalid(const Pieces&... pieces) {
  return absl::InvalidArgumentError(absl::StrCat(pieces...));
}

}  // namespace lede
