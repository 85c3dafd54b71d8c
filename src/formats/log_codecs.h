#pragma once

#include "formats/decision_log.h"

// Each format's reader and writer, for decision_log.cc to choose among.
namespace lede {

std::unique_ptr<DecisionReader> NewJsonLinesReader(Input& input);
std::unique_ptr<DecisionWriter> NewJsonLinesWriter(Output& output);

std::unique_ptr<DecisionReader> NewDsjsonReader(Input& input, const DateOptions& dates);
std::unique_ptr<DecisionWriter> NewDsjsonWriter(Output& output);

absl::StatusOr<std::unique_ptr<DecisionReader>> NewOpenBanditReader(Input& input,
                                                                    const DateOptions& dates);
std::unique_ptr<DecisionWriter> NewOpenBanditWriter(Output& output);

// Put before text that a spreadsheet or Vowpal Wabbit would otherwise act on, or that starts so.
inline constexpr char kTextMark = '\'';

inline std::string Unmarked(absl::string_view text) {
  return std::string(text.substr(!text.empty() && text[0] == kTextMark ? 1 : 0));
}

}  // namespace lede
