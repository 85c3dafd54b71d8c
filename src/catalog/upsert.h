#pragma once

#include "absl/status/status.h"
#include "lede/v1/catalog.pb.h"

// What makes an upsert valid, and what it does to the fields already there.
namespace lede {

absl::Status CheckItem(const v1::Item& item);
absl::Status CheckUser(const v1::User& user, int factor_count);
// The limits that a run of valid upserts could still take an item past.
absl::Status CheckItemSize(const v1::Item& item);

// Empties the update's clear_fields in `target`, then applies the fields that it sets: lists are
// replaced, and attributes are merged. Takes an update that passed its check.
void MergeUpsert(const v1::Item& update, v1::Item& target);
void MergeUpsert(const v1::User& update, v1::User& target);

}  // namespace lede
