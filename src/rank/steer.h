#pragma once

#include <string>
#include <utility>
#include <vector>

#include "base/checks.h"
#include "lede/v1/config.pb.h"
#include "lede/v1/rules.pb.h"
#include "retrieve/roster.h"

namespace lede {

// A rule, or a config's quota, in the form that requests use. Immutable.
struct Steer {
  explicit Steer(const v1::Rule& given);
  explicit Steer(const v1::QuotaConfig& quota);

  bool Is(v1::Rule::Action action) const { return rule.action() == action; }
  bool IsInForceAt(Micros time) const { return start <= time && time < end; }
  bool IsFor(const std::string& module) const {
    return rule.module().empty() || rule.module() == module;
  }
  // Whether a visit is in its segment. The visit's attributes, which may be null, win.
  bool IsFor(const Attributes* visit, const Attributes& stored) const;

  bool Covers(const Item& other) const;
  // Those of the tile's rows that it covers.
  RowMask RowsIn(const RosterTile& tile) const;

  v1::Rule rule;
  // Names it in decisions. A rule that is replaced keeps it unless it covers other items.
  uint64_t key;
  // One of these two is not 0.
  ItemKey item = 0;
  Tag tag = 0;
  Micros start;
  Micros end;
};

}  // namespace lede
