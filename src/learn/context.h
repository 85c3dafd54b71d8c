#pragma once

#include "base/checks.h"
#include "learn/model_shelf.h"
#include "learn/settings.h"

namespace lede {

// What a call says of its reader. Null stands for nothing.
struct VisitFacts {
  const google::protobuf::RepeatedField<float>* factors = nullptr;
  const Attributes* attributes = nullptr;
  const google::protobuf::Map<std::string, double>* features = nullptr;
  // Only a trained model uses these. The history is newest first.
  absl::string_view user_id;
  std::span<const ItemKey> history;
};

// Fills `context` with those facts, laid over the user's profile, that the module's model uses.
// Stored factors of another width than the config's are passed over. A trained model's
// vector, if it has them, takes the place of all others. Returns the visit's attributes, with
// any segment that the model gave it; they last until this thread calls again. Thread-safe.
const Attributes* BuildContext(const VisitFacts& facts, const stored::Reader& profile,
                               const ModuleSettings& module, const LoadedModel* trained,
                               const v1::Config& config, stored::Context& context);

}  // namespace lede
