#include "insight/sampler.h"

#include "base/status.h"
#include "lede/random.h"
#include "lede/stored/insight.pb.h"

namespace lede::insight {

uint32_t Sampler::Weigh(uint64_t module, Micros time) {
  const int64_t minute = time / kMinute;
  // Records are a little out of order.
  if (minute > minute_ || minute < minute_ - 1) TurnTo(minute);
  is_unsaved_ = true;
  const auto weight =
      static_cast<uint32_t>(std::min(site_.Add(kSiteBudget), modules_[module].Add(kModuleBudget)));
  // At random, since every nth would fall in step with a page's modules.
  return Random((static_cast<uint64_t>(minute_) << 32) + site_.now).Below(weight) == 0 ? weight : 0;
}

void Sampler::TurnTo(int64_t minute) {
  const bool is_next = std::exchange(minute_, minute) == minute - 1;
  const auto turn = [&](Load& load) { load = {0, is_next ? load.now : 0}; };
  turn(site_);
  for (auto& [module, load] : modules_) turn(load);
  absl::erase_if(modules_, [](const auto& entry) { return entry.second.before == 0; });
}

void Sampler::Save(RowVisitor visit) {
  if (!std::exchange(is_unsaved_, false)) return;
  stored::SamplerLoad saved;
  const auto put = [](uint64_t module, Load load, stored::SamplerLoad::Load& to) {
    to.set_module(module);
    to.set_now(load.now);
    to.set_before(load.before);
  };
  saved.set_minute(minute_);
  put(0, site_, *saved.mutable_site());
  for (const uint64_t module : SortedKeys(modules_))
    put(module, modules_.at(module), *saved.add_modules());
  visit(RowKey{kLoadRow}.Bytes(), saved.SerializeAsString());
}

absl::Status Sampler::Restore(absl::string_view value) {
  stored::SamplerLoad saved;
  LEDE_RETURN_IF_ERROR(ParseRow(value, saved));
  minute_ = saved.minute();
  site_ = {saved.site().now(), saved.site().before()};
  for (const auto& load : saved.modules()) modules_[load.module()] = {load.now(), load.before()};
  return absl::OkStatus();
}

}  // namespace lede::insight
