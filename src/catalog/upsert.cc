#include "catalog/upsert.h"

#include <algorithm>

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

}  // namespace

absl::Status CheckItemSize(const v1::Item& item) {
  if (item.ByteSizeLong() > kMaxItemBytes) {
    return Invalid("the item is ", item.ByteSizeLong(), " bytes: shorten its text or payload to ",
                   "bring it under ", kMaxItemBytes);
  }
  return CheckCount("attributes", item.attributes().size(), kMaxAttributes);
}

absl::Status CheckItem(const v1::Item& item) {
  LEDE_RETURN_IF_ERROR(CheckId("id", item.id()));
  LEDE_RETURN_IF_ERROR(CheckIds("topics", item.topics(), kMaxNames));
  LEDE_RETURN_IF_ERROR(CheckIds("pools", item.pools(), kMaxNames));
  LEDE_RETURN_IF_ERROR(CheckAttributes("attributes", item.attributes()));
  LEDE_RETURN_IF_ERROR(CheckTime("publish_time", item.publish_time()));
  LEDE_RETURN_IF_ERROR(CheckTime("expire_time", item.expire_time()));
  LEDE_RETURN_IF_ERROR(CheckTime("update_time", item.update_time()));
  if (item.has_publish_time() && item.has_expire_time() &&
      ToMicros(item.expire_time()) < ToMicros(item.publish_time())) {
    return Invalid("expire_time is before publish_time: correct one, or delete the item");
  }
  LEDE_RETURN_IF_ERROR(CheckItemSize(item));
  return CheckClearFields(item.clear_fields(),
                          {"title", "url", "text", "topics", "source", "pools", "payload",
                           "publish_time", "expire_time", "attributes"});
}

absl::Status CheckUser(const v1::User& user, int factor_count) {
  LEDE_RETURN_IF_ERROR(CheckId("id", user.id()));
  LEDE_RETURN_IF_ERROR(CheckFactors("factors", user.factors(), factor_count));
  LEDE_RETURN_IF_ERROR(CheckAttributes("attributes", user.attributes()));
  return CheckClearFields(user.clear_fields(), {"factors", "attributes"});
}

void MergeUpsert(const v1::Item& update, v1::Item& target) {
  // Protobuf's merge would append to lists, and keep an old time's nanos.
  if (!update.topics().empty()) target.clear_topics();
  if (!update.pools().empty()) target.clear_pools();
  if (update.has_publish_time()) target.clear_publish_time();
  if (update.has_expire_time()) target.clear_expire_time();
  target.clear_update_time();
  ClearThenMerge(update, target);
}

void MergeUpsert(const v1::User& update, v1::User& target) {
  if (!update.factors().empty()) target.clear_factors();
  ClearThenMerge(update, target);
  target.clear_recent_item_ids();
}

}  // namespace lede
