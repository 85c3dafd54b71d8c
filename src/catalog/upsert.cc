#include "catalog/upsert.h"

#include <algorithm>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "base/checks.h"
#include "base/micros.h"
#include "base/status.h"

namespace lede {
namespace {

constexpr size_t kMaxItemBytes = size_t{1} << 20;
constexpr absl::string_view kAttributePrefix = "attributes.";

using Names = std::initializer_list<absl::string_view>;

absl::Status CheckClearFields(const Strings& fields, Names clearable) {
  LEDE_RETURN_IF_ERROR(CheckCount("clear_fields", fields.size(), kMaxNames));
  for (const std::string& field : fields) {
    if (!absl::StartsWith(field, kAttributePrefix) &&
        std::find(clearable.begin(), clearable.end(), field) == clearable.end()) {
      return Invalid("clear_fields names ", Quote(field), ": use ", absl::StrJoin(clearable, ", "),
                     " or attributes.NAME");
    }
  }
  return absl::OkStatus();
}

template <typename Entry>
void ClearThenMerge(const Entry& update, Entry& target) {
  for (absl::string_view field : update.clear_fields()) {
    if (absl::ConsumePrefix(&field, kAttributePrefix)) {
      target.mutable_attributes()->erase(std::string(field));
    } else {
      Entry::GetReflection()->ClearField(&target,
                                         Entry::descriptor()->FindFieldByName(std::string(field)));
    }
  }
  target.MergeFrom(update);
  target.clear_clear_fields();
}

struct NameList {
  absl::string_view field;
  const Strings& (v1::User::*get)() const;
  Strings* (v1::User::*edit)();
};
constexpr NameList kNameLists[] = {
    {"subscriptions", &v1::User::subscriptions, &v1::User::mutable_subscriptions},
    {"interests", &v1::User::interests, &v1::User::mutable_interests},
    {"muted_topics", &v1::User::muted_topics, &v1::User::mutable_muted_topics},
    {"muted_sources", &v1::User::muted_sources, &v1::User::mutable_muted_sources},
    {"follows", &v1::User::follows, &v1::User::mutable_follows}};

// Drops the names that are in `seen`, and adds the others to it.
void DropSeen(absl::flat_hash_set<std::string> seen, Strings& names) {
  const auto is_seen = [&](const std::string& name) { return !seen.insert(name).second; };
  names.erase(std::remove_if(names.begin(), names.end(), is_seen), names.end());
}

absl::Status CheckVariants(const v1::Item& item) {
  LEDE_RETURN_IF_ERROR(CheckCount("variants", item.variants_size(), kMaxVariants));
  absl::flat_hash_set<absl::string_view> ids;
  for (const v1::Variant& variant : item.variants()) {
    LEDE_RETURN_IF_ERROR(CheckId("a variant's id", variant.id()));
    if (!ids.insert(variant.id()).second)
      return Invalid("two variants have the id ", Quote(variant.id()), ": give each its own");
  }
  return absl::OkStatus();
}

absl::Status CheckItemSize(const v1::Item& item) {
  if (item.ByteSizeLong() > kMaxItemBytes) {
    return Invalid("the item is ", item.ByteSizeLong(), " bytes: shorten its text or payload to ",
                   "bring it under ", kMaxItemBytes);
  }
  return CheckCount("attributes", item.attributes().size(), kMaxAttributes);
}

}  // namespace

absl::Status CheckWholeItem(const v1::Item& item) {
  if (item.visibility() == v1::Item::CONNECTIONS && item.producer_id().empty()) {
    return Invalid("visibility is CONNECTIONS and producer_id is empty: say whose item it is");
  }
  return CheckItemSize(item);
}

absl::Status CheckWholeUser(const v1::User& user) {
  for (const NameList& list : kNameLists) {
    LEDE_RETURN_IF_ERROR(CheckIds(list.field, (user.*list.get)(), kMaxEntries));
  }
  return CheckCount("attributes", user.attributes().size(), kMaxAttributes);
}

absl::Status CheckItem(const v1::Item& item, const v1::Config& config) {
  LEDE_RETURN_IF_ERROR(CheckId("id", item.id()));
  LEDE_RETURN_IF_ERROR(CheckIds("topics", item.topics(), kMaxNames));
  LEDE_RETURN_IF_ERROR(CheckIds("pools", item.pools(), kMaxNames));
  LEDE_RETURN_IF_ERROR(CheckIds("entities", item.entities(), kMaxNames));
  LEDE_RETURN_IF_ERROR(CheckOptionalId("producer_id", item.producer_id()));
  LEDE_RETURN_IF_ERROR(CheckOptionalId("action", item.action()));
  LEDE_RETURN_IF_ERROR(
      CheckVector("embedding", item.embedding(), config.embedding_width(), "embedding_width"));
  if (!v1::Item::Visibility_IsValid(item.visibility())) {
    return Invalid("visibility is ", item.visibility(), ": give PUBLIC or CONNECTIONS");
  }
  LEDE_RETURN_IF_ERROR(CheckAttributes("attributes", item.attributes()));
  LEDE_RETURN_IF_ERROR(CheckTime("publish_time", item.publish_time()));
  LEDE_RETURN_IF_ERROR(CheckTime("expire_time", item.expire_time()));
  LEDE_RETURN_IF_ERROR(CheckTime("update_time", item.update_time()));
  if (item.has_publish_time() && item.has_expire_time() &&
      ToMicros(item.expire_time()) < ToMicros(item.publish_time())) {
    return Invalid("expire_time is before publish_time: correct one, or delete the item");
  }
  LEDE_RETURN_IF_ERROR(CheckVariants(item));
  LEDE_RETURN_IF_ERROR(CheckItemSize(item));
  return CheckClearFields(
      item.clear_fields(),
      {"title", "url", "text", "topics", "source", "pools", "payload", "publish_time",
       "expire_time", "attributes", "entities", "embedding", "producer_id", "action", "variants"});
}

absl::Status CheckUser(const v1::User& user, const v1::Config& config) {
  LEDE_RETURN_IF_ERROR(CheckId("id", user.id()));
  LEDE_RETURN_IF_ERROR(CheckVector("factors", user.factors(), config.factor_count()));
  LEDE_RETURN_IF_ERROR(CheckIds("add_follows", user.add_follows(), kMaxEntries));
  LEDE_RETURN_IF_ERROR(CheckIds("remove_follows", user.remove_follows(), kMaxEntries));
  LEDE_RETURN_IF_ERROR(CheckWholeUser(user));
  LEDE_RETURN_IF_ERROR(CheckAttributes("attributes", user.attributes()));
  return CheckClearFields(user.clear_fields(),
                          {"factors", "attributes", "subscriptions", "interests", "muted_topics",
                           "muted_sources", "follows"});
}

void MergeUpsert(const v1::Item& update, v1::Item& target) {
  // Protobuf's merge would append to lists, and keep an old time's nanos.
  if (!update.topics().empty()) target.clear_topics();
  if (!update.pools().empty()) target.clear_pools();
  if (!update.entities().empty()) target.clear_entities();
  if (!update.embedding().empty()) target.clear_embedding();
  if (!update.variants().empty()) target.clear_variants();
  if (update.has_publish_time()) target.clear_publish_time();
  if (update.has_expire_time()) target.clear_expire_time();
  target.clear_update_time();
  ClearThenMerge(update, target);
}

void MergeUpsert(const v1::User& update, v1::User& target) {
  if (!update.factors().empty()) target.clear_factors();
  for (const NameList& list : kNameLists) {
    if (!(update.*list.get)().empty()) (target.*list.edit)()->Clear();
  }
  ClearThenMerge(update, target);
  target.mutable_follows()->MergeFrom(update.add_follows());
  DropSeen({update.remove_follows().begin(), update.remove_follows().end()},
           *target.mutable_follows());
  DropRepeatedNames(target);
  target.clear_add_follows();
  target.clear_remove_follows();
  target.clear_recent_item_ids();
}

void DropRepeatedNames(v1::User& user) {
  for (const NameList& list : kNameLists) DropSeen({}, *(user.*list.edit)());
}

}  // namespace lede
