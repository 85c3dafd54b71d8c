#pragma once

#include <memory>

#include "base/hash.h"
#include "base/micros.h"
#include "lede/stored/checkpoint.pb.h"

namespace lede {

// One version of an item, immutable once shared.
struct Item {
  const v1::Item& fields() const { return stored.fields(); }

  ItemNumber number() const { return stored.number(); }
  bool is_restricted() const { return fields().visibility() == v1::Item::CONNECTIONS; }

  // What its age counts from, or 0 if it was written before a client's clock had started.
  Micros birth_time() const {
    return fields().has_publish_time() ? ToMicros(fields().publish_time())
                                       : stored.first_write_time();
  }

  ItemKey key = 0;
  stored::Item stored;
};

using ItemPtr = std::shared_ptr<const Item>;

}  // namespace lede
