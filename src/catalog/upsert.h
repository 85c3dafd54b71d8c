#pragma once

#include "absl/status/status.h"
#include "lede/v1/catalog.pb.h"
#include "lede/v1/config.pb.h"

// What an upsert may hold, and how it combines with what is stored.
namespace lede {

absl::Status CheckItem(const v1::Item& item, const v1::Config& config);
absl::Status CheckUser(const v1::User& user, const v1::Config& config);
// What must hold once an upsert has been merged.
absl::Status CheckWholeItem(const v1::Item& item);
absl::Status CheckWholeUser(const v1::User& user);

// Empties the fields that a checked `update` names, then overlays those that it sets.
void MergeUpsert(const v1::Item& update, v1::Item& target);
void MergeUpsert(const v1::User& update, v1::User& target);

void DropRepeatedNames(v1::User& user);

}  // namespace lede
