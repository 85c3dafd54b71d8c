#include "cli/look.h"

#include <algorithm>
#include <iostream>

#include "absl/strings/str_format.h"
#include "base/checks.h"
#include "base/status.h"
#include "cli/terminal.h"
#include "formats/json.h"

namespace lede {
namespace {

constexpr auto kRight = TextColumn::Align::kRight;

std::string Percent(double share) { return absl::StrFormat("%.2f%%", 100 * share); }

absl::Status ParsePairs(absl::string_view flag, const std::vector<std::string>& pairs,
                        Attributes& map) {
  for (const std::string& pair : pairs) {
    const size_t equals = pair.find('=');
    if (equals == std::string::npos) return Invalid(flag, " ", Quote(pair), " must be NAME=VALUE");
    map[pair.substr(0, equals)] = pair.substr(equals + 1);
  }
  return absl::OkStatus();
}

template <typename Request, typename Format>
absl::Status AskAndPrint(const LookOptions& options, Request request, const Format& format) {
  request.set_module(options.module);
  request.set_arm(options.arm);
  LEDE_ASSIGN_OR_RETURN(const Client client, Client::Connect(options.client));
  LEDE_ASSIGN_OR_RETURN(const auto response, client.Call(request));
  if (options.json) {
    std::cout << ToJson(response, JsonZeros::kPrint) << '\n';
  } else if (response.items().empty()) {
    std::cout << "No item is eligible in " << Printable(Quote(options.module))
              << ". Add some with `lede import`, or check their pools and times.\n";
  } else {
    std::cout << format(response);
  }
  return absl::OkStatus();
}

std::string FormatRecommendations(const v1::RecommendResponse& response,
                                  const RecommendOptions& options) {
  std::vector<TextColumn> columns = {{"SLOT", kRight}, {"CTR", kRight}, {"ITEM"}, {"TITLE"}};
  if (options.explain) columns.insert(columns.begin() + 2, {{"CHANCE", kRight}, {"WHY"}});
  std::vector<std::vector<std::string>> rows;
  for (const v1::RecommendedItem& item : response.items()) {
    rows.push_back(
        {absl::StrCat(rows.size() + 1), Percent(item.ctr()), item.item_id(), item.title()});
    if (options.explain)
      rows.back().insert(rows.back().begin() + 2,
                         {Percent(item.probability()), item.explanation().text()});
  }
  return FormatTable(columns, std::move(rows)) +
         (options.live ? absl::StrCat("decision_id: ", Printable(response.decision_id()), "\n")
                       : "");
}

std::string FormatStats(const v1::GetItemStatsResponse& response, int limit) {
  const int shown = limit > 0 ? std::min(limit, response.items_size()) : response.items_size();
  std::vector<std::vector<std::string>> rows;
  for (int i = 0; i < shown; ++i) {
    const v1::ItemStats& item = response.items(i);
    rows.push_back({absl::StrCat(item.impression_count()), absl::StrCat(item.click_count()),
                    Percent(item.estimated_ctr()), Percent(item.ctr_low()),
                    Percent(item.ctr_high()), item.item_id(), item.title()});
  }
  const int hidden = response.items_size() - shown;
  return FormatTable({{"IMPRESSIONS", kRight},
                      {"CLICKS", kRight},
                      {"CTR", kRight},
                      {"LOW", kRight},
                      {"HIGH", kRight},
                      {"ITEM"},
                      {"TITLE"}},
                     std::move(rows)) +
         (hidden == 0 ? "" : absl::StrCat("and ", hidden, " more; --limit 0 shows them\n"));
}

}  // namespace

absl::Status PrintRecommendations(const RecommendOptions& options) {
  v1::RecommendRequest request;
  request.set_count(options.count);
  request.set_user_id(options.user_id);
  request.set_session_id(options.session_id);
  request.set_context_item_id(options.context_item_id);
  request.mutable_pools()->Assign(options.pools.begin(), options.pools.end());
  request.mutable_exclude_ids()->Assign(options.exclude_ids.begin(), options.exclude_ids.end());
  LEDE_RETURN_IF_ERROR(
      ParsePairs("--attribute", options.attributes, *request.mutable_attributes()));
  LEDE_RETURN_IF_ERROR(ParsePairs("--filter", options.filter, *request.mutable_filter()));
  request.set_explain(options.explain);
  // A dry run does not explore, so it has no chances to explain.
  request.set_dry_run(!options.live && !options.explain);
  request.set_no_learning(!options.live && options.explain);
  return AskAndPrint(options, std::move(request), [&](const v1::RecommendResponse& response) {
    return FormatRecommendations(response, options);
  });
}

absl::Status PrintStats(const StatsOptions& options) {
  v1::GetItemStatsRequest request;
  request.mutable_item_ids()->Assign(options.item_ids.begin(), options.item_ids.end());
  return AskAndPrint(options, std::move(request), [&](const v1::GetItemStatsResponse& response) {
    return FormatStats(response, options.item_ids.empty() ? options.limit : 0);
  });
}

}  // namespace lede
