#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "base/micros.h"

namespace lede {

class ItemTable;

namespace stored {
class Decision;
class Events;
}  // namespace stored

namespace v1 {
class Config;
class GetAudienceRequest;
class GetAudienceResponse;
class GetTrafficRequest;
class GetTrafficResponse;
class GetTrendsRequest;
class GetTrendsResponse;
}  // namespace v1

// The attributes that visits are sliced by: the config's, or the default ones.
std::vector<std::string> BreakdownsOf(const v1::Config& config);

// The numbers behind the Insights service, in bounded memory. They depend only on the calls made,
// in their order, so a checkpoint plus the journal equals an unbroken run. One thread at a time.
class Insights {
 public:
  // No value means that the row is gone.
  using RowVisitor = absl::FunctionRef<void(std::string key, std::optional<std::string> value)>;

  Insights();
  ~Insights();

  void Configure(const v1::Config& config);
  // `time` is the record's, and `now` the journal's clock.
  void Observe(const stored::Decision& decision, Micros time);
  void Observe(const stored::Events& events, Micros now, const ItemTable& items);
  void Tick(Micros now, const ItemTable& items);

  // Visits the rows that changed since the last call.
  void Save(RowVisitor visit);
  // Takes them back, in any order, before anything is observed.
  absl::Status Restore(absl::string_view key, absl::string_view value);

  // A module that was never seen has no traffic.
  absl::Status GetTraffic(const v1::GetTrafficRequest& request, v1::GetTrafficResponse& response,
                          const ItemTable& items, Micros now) const;
  absl::Status GetTrends(const v1::GetTrendsRequest& request, v1::GetTrendsResponse& response,
                         const ItemTable& items, Micros now) const;
  absl::Status GetAudience(const v1::GetAudienceRequest& request,
                           v1::GetAudienceResponse& response) const;

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace lede
