#pragma once

#include <string>
#include <vector>

#include "absl/status/status.h"
#include "cli/client.h"

// The subcommands that ask the daemon one question and print the answer.
namespace lede {

struct LookOptions {
  ClientOptions client;
  std::string module = "home";
  std::string arm;
  bool json = false;
};

struct RecommendOptions : LookOptions {
  int count = 10;
  std::string user_id;
  std::string session_id;
  std::string context_item_id;
  std::vector<std::string> pools;
  std::vector<std::string> exclude_ids;
  // Each NAME=VALUE.
  std::vector<std::string> attributes;
  std::vector<std::string> filter;
  bool live = false;
  bool explain = false;
};

struct StatsOptions : LookOptions {
  std::vector<std::string> item_ids;
  // Of the table's rows, when no item is named. Zero is no limit.
  int limit = 20;
};

absl::Status PrintRecommendations(const RecommendOptions& options);
absl::Status PrintStats(const StatsOptions& options);

}  // namespace lede
