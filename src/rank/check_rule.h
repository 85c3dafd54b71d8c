#pragma once

#include <string>

#include "absl/status/status.h"
#include "catalog/item_table.h"
#include "rank/steer.h"

namespace lede {

// Checks a rule on its own, but not that its module exists.
absl::Status CheckRule(const v1::Rule& rule, const ItemTable& items, Micros now);
// Checks a module's objective, outcomes and list, but not that their types of event exist.
absl::Status CheckSteering(const v1::ModuleConfig& module);

// FAILED_PRECONDITION, with the reason, if some visit from now on could not keep to both.
absl::Status CheckConflict(const Steer& next, const Steer& standing, const ItemTable& items,
                           Micros now);

// In English, as plain text.
std::string TextOf(const v1::Rule& rule, const ItemTable& items);

}  // namespace lede
