#include "catalog/user_profile.h"

#include <algorithm>

#include "base/checks.h"
#include "catalog/leanings.h"
#include "catalog/tags.h"
#include "catalog/upsert.h"

namespace lede {
namespace {

void AddTags(const Strings& names, Tag (*tag_of)(absl::string_view),
             google::protobuf::RepeatedField<Tag>& tags) {
  for (const std::string& name : names) tags.Add(tag_of(name));
  std::sort(tags.begin(), tags.end());
}

stored::Choices ChoicesOf(const v1::User& user) {
  stored::Choices choices;
  AddTags(user.subscriptions(), SourceTag, *choices.mutable_subscriptions());
  AddTags(user.subscriptions(), PoolTag, *choices.mutable_subscriptions());
  AddTags(user.interests(), TopicTag, *choices.mutable_interests());
  AddTags(user.muted_topics(), TopicTag, *choices.mutable_muted());
  AddTags(user.muted_sources(), SourceTag, *choices.mutable_muted());
  AddTags(user.follows(), ProducerTag, *choices.mutable_follows());
  return choices;
}

}  // namespace

v1::User UserOf(const stored::Reader& profile) {
  v1::User user;
  if (!profile.lists().empty()) user.ParseFromString(profile.lists());
  *user.mutable_factors() = profile.factors();
  *user.mutable_attributes() = profile.attributes();
  return user;
}

void SetUser(v1::User user, stored::Reader& profile) {
  // New factors are taken to know of the clicks that moved the old ones.
  if (!std::ranges::equal(profile.factors(), user.factors())) profile.clear_shift();
  profile.set_is_listed(true);
  profile.mutable_factors()->Swap(user.mutable_factors());
  profile.mutable_attributes()->swap(*user.mutable_attributes());
  user.clear_id();
  user.clear_factors();
  user.clear_attributes();
  user.SerializeToString(profile.mutable_lists());
  profile.clear_choices();
  if (!profile.lists().empty()) *profile.mutable_choices() = ChoicesOf(user);
}

void AbsorbProfile(const stored::Reader& from, stored::Reader& into) {
  if (from.is_listed()) {
    v1::User user = UserOf(from);
    if (!into.factors().empty()) user.clear_factors();
    user.MergeFrom(UserOf(into));
    DropRepeatedNames(user);
    SetUser(std::move(user), into);
  }
  if (!into.has_shift() && std::ranges::equal(from.factors(), into.factors()) && from.has_shift()) {
    *into.mutable_shift() = from.shift();
  }
  if (from.last_click().time() > into.last_click().time())
    *into.mutable_last_click() = from.last_click();
  if (from.has_leanings()) Absorb(from.leanings(), *into.mutable_leanings());
}

}  // namespace lede
