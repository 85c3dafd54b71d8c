#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "formats/date.h"
#include "formats/input.h"
#include "formats/output.h"
#include "lede/v1/log.pb.h"

// Files of joined decisions. docs/logs.md has what each format holds.
namespace lede {

enum class LogFormat : uint8_t { kJsonLines, kOpenBandit, kDsjson };

// By the names that --format takes.
std::map<std::string, LogFormat> LogFormats();

// A dsjson cost other than 0 or -1 is kept, negated, in a slot's event_values under this name.
inline constexpr const char* kRewardValue = "reward";

// Whether every slot has its probability.
bool HasProbabilities(const v1::LoggedDecision& decision);

// Streams decisions, in the file's order. Errors give the line; the caller names the file.
class DecisionReader {
 public:
  // Without a format, the file's first row tells it. The input must outlive the reader.
  static absl::StatusOr<std::unique_ptr<DecisionReader>> Open(Input& input,
                                                              std::optional<LogFormat> format = {},
                                                              const DateOptions& dates = {});

  virtual ~DecisionReader() = default;

  // Replaces `decision`, or is false at the end. Each slot has an item, a number from 1 to
  // kMaxSlots, and no more clicks than impressions. Probabilities are in (0, 1], and come with a
  // sample_share that is too. Outside logs may have no time, candidates or first slot.
  absl::StatusOr<bool> Next(v1::LoggedDecision& decision);

 protected:
  // Fills the empty decision, and sets line_ to where it or the error is.
  virtual absl::StatusOr<bool> Read(v1::LoggedDecision& decision) = 0;

  int64_t line_ = 0;
};

// Streams decisions out. The outside formats hold only slots that had impressions, and take only
// decisions that have probabilities.
class DecisionWriter {
 public:
  // The output must outlive the writer. It is the caller's to commit.
  static std::unique_ptr<DecisionWriter> Open(Output& output, LogFormat format);

  virtual ~DecisionWriter() = default;

  virtual absl::Status Write(const v1::LoggedDecision& decision) = 0;
  // Must follow the last Write.
  virtual absl::Status Finish() { return absl::OkStatus(); }
};

}  // namespace lede
