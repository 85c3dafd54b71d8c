#pragma once

#include <map>
#include <variant>

#include "absl/status/status.h"
#include "base/micros.h"
#include "eval/player.h"

namespace lede {

// Holds what a portal will send until its time comes. Not thread-safe.
class Mailbag {
 public:
  using Letter = std::variant<v1::User, v1::Item, v1::DeleteItemsRequest, v1::Event>;

  void Post(Micros arrival, Letter letter);

  // Sends all that arrives by `now`, in as few calls as keep each kind of thing in order: users,
  // writes to items, and then events.
  absl::Status Deliver(Micros now, Player& player);

 private:
  std::multimap<Micros, Letter> letters_;
};

}  // namespace lede
