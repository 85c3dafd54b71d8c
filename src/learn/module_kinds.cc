#include "learn/module_kinds.h"

#include <algorithm>
#include <set>

#include "base/status.h"
#include "google/protobuf/text_format.h"
#include "retrieve/limits.h"

namespace lede {
namespace {

using Module = v1::ModuleConfig;

// By kind.
constexpr const char* kDefaults[Module::Kind_ARRAYSIZE] = {
    "",
    R"(signals: [SESSION_CONTENT, READER_CONTENT, LIKED_CONTENT, DISLIKED_CONTENT, CATEGORY,
                 COVISITS, ITEM_NEIGHBOURS, USER_NEIGHBOURS, TRENDING, POPULAR, RECENCY]
       exclude_read: true spare_new_readers: true)",
    R"(signals: [CONTEXT_CONTENT, CONTEXT_COVISITS, CONTEXT_NEIGHBOURS, READER_CONTENT,
                 ITEM_NEIGHBOURS, TRENDING, POPULAR]
       limit_to: CONTEXT exclude_read: true)",
    R"(signals: [TIE_STRENGTH, READER_CONTENT, TRENDING, RECENCY]
       limit_to: FOLLOWS exclude_read: true)",
    R"(signals: [COMMENTED_TAGS, CO_COMMENTERS, TRENDING, POPULAR, RECENCY]
       target_event: "comment" click_window { seconds: 86400 } exclude_read: true)",
    R"(signals: [READER_CONTENT, LIKED_CONTENT, DISLIKED_CONTENT, CATEGORY, ITEM_NEIGHBOURS,
                 POPULAR]
       click_window { seconds: 604800 } exclude_read: true)"};

bool Has(const google::protobuf::RepeatedField<int>& values, int value) {
  return std::ranges::count(values, value) > 0;
}

}  // namespace

v1::ModuleConfig WithDefaults(const v1::ModuleConfig& module) {
  Module whole;
  whole.set_target_event("click");
  whole.mutable_click_window()->set_seconds(1800);
  whole.set_covisit_hops(2);
  google::protobuf::TextFormat::MergeFromString(kDefaults[module.kind()], &whole);
  if (!module.signals().empty()) whole.clear_signals();
  if (!module.limit_to().empty()) whole.clear_limit_to();
  if (module.has_click_window()) whole.clear_click_window();
  whole.MergeFrom(module);
  std::ranges::sort(*whole.mutable_signals());
  return whole;
}

absl::Status CheckSignals(const v1::ModuleConfig& module, const v1::Config& config) {
  if (!Module::Kind_IsValid(module.kind()) || !Module::Content_IsValid(module.content()) ||
      !Module::Similarity_IsValid(module.similarity()) ||
      !Module::Correction_IsValid(module.popularity_correction()) ||
      !std::ranges::all_of(module.limit_to(), Module::Limit_IsValid) ||
      !std::ranges::all_of(module.signals(), v1::Signal_IsValid) ||
      Has(module.signals(), v1::SIGNAL_UNSPECIFIED)) {
    return Invalid("kind, signals, limit_to, content, similarity or popularity_correction has an ",
                   "unknown value: give it by name");
  }
  const Module whole = WithDefaults(module);
  if (std::ssize(std::set(whole.signals().begin(), whole.signals().end())) < whole.signals_size()) {
    return Invalid("signals has a name twice: give each once");
  }
  if (whole.covisit_hops() < 1 || whole.covisit_hops() > 3) {
    return Invalid("covisit_hops is ", whole.covisit_hops(), ": give 1, 2 or 3");
  }
  if (Has(whole.limit_to(), Module::UNLIMITED) && whole.limit_to_size() > 1) {
    return Invalid("limit_to has UNLIMITED beside a limit: keep one or the other");
  }
  if (Has(whole.limit_to(), Module::CONTEXT) &&
      std::ranges::none_of(whole.signals(), IsOfContext)) {
    return Invalid(
        "limit_to has CONTEXT: add CONTEXT_CONTENT, CONTEXT_COVISITS or CONTEXT_NEIGHBOURS to "
        "signals");
  }
  if (whole.content() != Module::EMBEDDING) return absl::OkStatus();
  if (config.embedding_width() == 0)
    return Invalid("content is EMBEDDING: set embedding_width at the top level");
  if (whole.similarity() == Module::JACCARD)
    return Invalid("similarity is JACCARD: that needs WORDS or TAGS as content");
  return absl::OkStatus();
}

}  // namespace lede
