#include "eval/mailbag.h"

#include <utility>

#include "base/checks.h"
#include "base/status.h"

namespace lede {
namespace {

// Gathers letters into calls.
struct Round {
  absl::Status operator()(v1::User& user) { return Add(user, *users.mutable_users(), users); }
  absl::Status operator()(v1::Item& item) { return Add(item, *items.mutable_items(), items); }
  absl::Status operator()(v1::Event& event) { return Add(event, *events.mutable_events(), events); }
  absl::Status operator()(const v1::DeleteItemsRequest& deletion) {
    LEDE_RETURN_IF_ERROR(Send(*items.mutable_items(), items));
    return player.Write(deletion);
  }

  absl::Status Finish() {
    LEDE_RETURN_IF_ERROR(Send(*users.mutable_users(), users));
    LEDE_RETURN_IF_ERROR(Send(*items.mutable_items(), items));
    return Send(*events.mutable_events(), events);
  }

  template <typename Entry, typename Entries, typename Request>
  absl::Status Add(Entry& entry, Entries& entries, const Request& request) {
    entries.Add(std::move(entry));
    return std::cmp_less(entries.size(), kMaxEntries) ? absl::OkStatus() : Send(entries, request);
  }

  template <typename Entries, typename Request>
  absl::Status Send(Entries& entries, const Request& request) {
    if (!entries.empty()) LEDE_RETURN_IF_ERROR(player.Write(request));
    entries.Clear();
    return absl::OkStatus();
  }

  Player& player;
  v1::UpsertUsersRequest users;
  v1::UpsertItemsRequest items;
  v1::FeedbackRequest events;
};

}  // namespace

void Mailbag::Post(Micros arrival, Letter letter) { letters_.emplace(arrival, std::move(letter)); }

absl::Status Mailbag::Deliver(Micros now, Player& player) {
  Round round{player};
  while (!letters_.empty() && letters_.begin()->first <= now) {
    auto node = letters_.extract(letters_.begin());
    LEDE_RETURN_IF_ERROR(std::visit(round, node.mapped()));
  }
  return round.Finish();
}

}  // namespace lede
