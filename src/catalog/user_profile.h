#pragma once

#include "lede/stored/checkpoint.pb.h"

// Between a user as the API has them and as they are stored.
namespace lede {

// Without an id or a history.
v1::User UserOf(const stored::Reader& profile);

// Replaces the factors, the attributes and the lists, and marks the profile as upserted.
void SetUser(v1::User user, stored::Reader& profile);

// Takes in all but the history of the same person under another id.
void AbsorbProfile(const stored::Reader& from, stored::Reader& into);

}  // namespace lede
