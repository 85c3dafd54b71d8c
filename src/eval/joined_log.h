#pragma once

#include <cstddef>
#include <deque>
#include <functional>
#include <string>

#include "absl/status/statusor.h"
#include "formats/spool.h"
#include "lede/v1/log.pb.h"

namespace lede {

// One stretch of a journal, with each decision joined to its probabilities and outcomes. Those are
// sorted on disk, so memory does not grow with the stretch.
class JoinedLog {
 public:
  // A daemon's or an engine's ReadLog.
  using Source = std::function<absl::StatusOr<v1::ReadLogResponse>(const v1::ReadLogRequest&)>;
  using Visitor = std::function<absl::Status(const v1::LoggedDecision&)>;

  // Reads the sequels up to the journal's present end. `stretch` gives the module and the times.
  static absl::StatusOr<JoinedLog> Read(Source source, v1::ReadLogRequest stretch,
                                        size_t sort_bytes = size_t{64} << 20);

  JoinedLog(JoinedLog&&) = default;

  // Oldest first.
  absl::Status ForEach(const Visitor& visit) const;

  // No decision has a smaller sample_share, unless it has none.
  double least_share() const { return least_share_; }

 private:
  JoinedLog() = default;

  Source source_;
  v1::ReadLogRequest stretch_;
  std::deque<Spool> runs_;  // Each in order of decision.
  double least_share_ = 1;
};

}  // namespace lede
