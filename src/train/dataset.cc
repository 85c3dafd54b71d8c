#include "train/dataset.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "base/as_span.h"
#include "base/canonical_bytes.h"
#include "base/event_types.h"
#include "base/status.h"
#include "lede/v1/recommender.pb.h"
#include "train/grouped_rows.h"
#include "train/read_file.h"

namespace lede {
namespace {

constexpr double kLargestValue = 1e9;

// Of one reader's rows on one item, a response replaces the impression before it, and further
// responses to that impression are dropped.
void JoinImpressions(std::vector<Row>& rows) {
  std::ranges::sort(rows, {}, [](const Row& row) {
    return std::tuple(row.item, row.time, row.value, row.number);
  });
  size_t kept = 0;
  for (const Row& row : rows) {
    if (row.value > 0 && kept > 0 && rows[kept - 1].item == row.item) {
      rows[kept - 1].value = 1;
    } else {
      rows[kept++] = row;
    }
  }
  rows.resize(kept);
}

absl::Status CheckNumbers(const ReaderFacts& reader) {
  bool are_tame =
      std::ranges::all_of(reader.factors, [](float value) { return std::abs(value) < 1e18F; });
  if (reader.features) {
    for (const auto& [name, value] : *reader.features) are_tame &= std::abs(value) < 1e18;
  }
  return are_tame ? absl::OkStatus() : Invalid("a factor or feature is huge or not finite");
}

class Builder {
 public:
  explicit Builder(const DatasetOptions& options) : options_(options) {}

  absl::Status AddItem(v1::Item& item) {
    LEDE_RETURN_IF_ERROR(CheckId("id", item.id()));
    item.clear_text();
    item.clear_payload();
    item.clear_embedding();
    data_.items[ItemIndex(item.id())].MergeFrom(item);
    return absl::OkStatus();
  }

  absl::Status AddUser(const v1::User& user) {
    const ReaderFacts facts{.attributes = &user.attributes(), .factors = AsSpan(user.factors())};
    LEDE_RETURN_IF_ERROR(CheckId("id", user.id()));
    LEDE_RETURN_IF_ERROR(CheckNumbers(facts));
    reader_features_.AddReader(ReaderIndex(user.id(), user.id()), facts);
    return absl::OkStatus();
  }

  absl::Status AddEvent(const v1::Event& event) {
    const ReaderFacts facts{.attributes = &event.attributes(),
                            .features = &event.features(),
                            .factors = AsSpan(event.user_factors())};
    LEDE_RETURN_IF_ERROR(CheckEvent(event));
    LEDE_RETURN_IF_ERROR(CheckNumbers(facts));
    const bool is_impression = absl::EqualsIgnoreCase(event.type(), "impression");
    if (event.no_learning() || (options_.ratings && is_impression)) return absl::OkStatus();
    const std::optional<uint32_t> reader = ReaderOf(event);
    if (!reader) {
      ++unattributed_;
      return absl::OkStatus();
    }
    if (!has_events_[*reader]) reader_features_.AddReader(*reader, facts);
    has_events_[*reader] = true;
    has_impressions_ |= is_impression;
    if (event.value() == 0) ++valueless_;
    data_.has_times = event.has_time();
    const bool is_against = is_impression || absl::EqualsIgnoreCase(event.type(), "dislike");
    const double response = is_against ? 0 : 1;
    writer_.Add({event.has_time() ? ToMicros(event.time()) : count_, *reader,
                 ItemIndex(event.item_id()),
                 static_cast<float>(options_.ratings ? event.value() : response),
                 static_cast<uint32_t>(count_)});
    ++count_;
    return absl::OkStatus();
  }

  absl::StatusOr<Dataset> Finish() && {
    if (count_ + unattributed_ == 0) return Invalid("the file has no events to learn from");
    if (count_ == 0)
      return Invalid("no event has a user_id or session_id; pass --column user_id=HEADER");
    if (std::ranges::all_of(data_.reader_ids, &std::string::empty)) {
      options_.note(
          "no event has a user_id or session_id, so readers are told apart by their attributes; if "
          "a column names them, pass --column user_id=HEADER");
    }
    if (options_.ratings && valueless_ == count_) {
      return Invalid("no event has a value to take as its rating; pass --column value=HEADER");
    }
    if (options_.ratings && valueless_ > 0) {
      options_.note(
          absl::StrCat(valueless_, " events have a value of 0 or none, and count as ratings of 0"));
    }
    if (unattributed_ > 0) {
      options_.note(
          absl::StrCat(unattributed_, " events say nothing of a reader, and are left out"));
    }
    writer_.Flush();
    if (options_.ratings) data_.responses = Responses::kRatings;
    if (has_impressions_) {
      data_.rows =
          GroupedRows(data_.rows, {}, &Row::reader, readers_.size(), JoinImpressions).TakeFile();
      size_t passed_over = 0;
      data_.rows.ForEach({}, [&](const Row& row) { passed_over += row.value == 0 ? 1 : 0; });
      if (3 * passed_over >= data_.rows.size()) data_.responses = Responses::kImpressions;
    }
    data_.reader_features = std::move(reader_features_).Finish(readers_.size());
    FeatureTableBuilder item_features;
    for (size_t i = 0; i < items_.size(); ++i) item_features.AddItem(i, data_.items[i]);
    data_.item_features = std::move(item_features).Finish(items_.size());
    return std::move(data_);
  }

 private:
  absl::Status CheckEvent(const v1::Event& event) const {
    const std::string type = absl::AsciiStrToLower(event.type());
    if (!type.empty() && !IsBuiltInEventType(type) &&
        std::ranges::count(options_.event_types, event.type()) == 0) {
      return Invalid("type: ", Quote(event.type()), " is not built in; correct it, or pass it to ",
                     "--event-type to count it as a click");
    }
    LEDE_RETURN_IF_ERROR(CheckId("item_id", event.item_id()));
    LEDE_RETURN_IF_ERROR(CheckOptionalId("user_id", event.user_id()));
    LEDE_RETURN_IF_ERROR(CheckOptionalId("session_id", event.session_id()));
    if (options_.ratings && !(std::abs(event.value()) <= kLargestValue)) {
      return Invalid("value: ", event.value(), " is too large for a rating; scale it down");
    }
    if (count_ > 0 && event.has_time() != data_.has_times) {
      return Invalid("time: some events have one and some do not; give it for all or for none");
    }
    return event.has_time() ? CheckTime("time", event.time()) : absl::OkStatus();
  }

  std::optional<uint32_t> ReaderOf(const v1::Event& event) {
    if (!event.user_id().empty()) return ReaderIndex(event.user_id(), event.user_id());
    if (!event.session_id().empty()) {
      const std::string id = "session:" + event.session_id();
      return ReaderIndex(id, id.size() <= kMaxIdBytes ? id : "");
    }
    v1::Event visit;
    *visit.mutable_attributes() = event.attributes();
    *visit.mutable_features() = event.features();
    *visit.mutable_user_factors() = event.user_factors();
    const std::string key = CanonicalBytes(visit);
    if (key.empty()) return std::nullopt;
    return ReaderIndex(key, "");
  }

  uint32_t ReaderIndex(absl::string_view key, absl::string_view id) {
    const auto [found, is_new] = readers_.try_emplace(StableHash(key), readers_.size());
    if (is_new) {
      data_.reader_ids.emplace_back(id);
      has_events_.push_back(false);
    }
    return found->second;
  }

  uint32_t ItemIndex(const std::string& id) {
    const auto [found, is_new] = items_.try_emplace(KeyOfItem(id), items_.size());
    if (is_new) data_.items.emplace_back().set_id(id);
    return found->second;
  }

  const DatasetOptions& options_;
  Dataset data_;
  RowWriter writer_{data_.rows};
  absl::flat_hash_map<uint64_t, uint32_t> readers_;
  absl::flat_hash_map<ItemKey, uint32_t> items_;
  FeatureTableBuilder reader_features_;
  std::vector<bool> has_events_;
  int64_t count_ = 0;
  int64_t unattributed_ = 0;
  bool has_impressions_ = false;
  int64_t valueless_ = 0;
};

}  // namespace

absl::StatusOr<Dataset> ReadDataset(const DatasetOptions& options) {
  Builder builder(options);
  LEDE_RETURN_IF_ERROR(ReadItems(options, [&](v1::Item& item) { return builder.AddItem(item); }));
  LEDE_RETURN_IF_ERROR(ReadUsers(options, [&](v1::User& user) { return builder.AddUser(user); }));
  LEDE_RETURN_IF_ERROR(
      ReadEvents(options, [&](v1::Event& event) { return builder.AddEvent(event); }));
  absl::StatusOr<Dataset> data = std::move(builder).Finish();
  if (!data.ok()) return Invalid(NameOf(options.events), ": ", data.status().message());
  return data;
}

DescribedReader::DescribedReader(const Dataset& data, uint32_t reader) {
  for (const auto [index, value] : data.reader_features.Of(reader)) {
    const v1::ModelColumn& column = data.reader_features.columns[index];
    if (column.kind() == v1::ModelColumn::ATTRIBUTE) {
      attributes_[column.name()] = column.value();
    } else if (column.kind() == v1::ModelColumn::NUMBER) {
      features_[column.name()] = value + column.center();
    } else {
      factors_.push_back(value + column.center());
    }
  }
}

}  // namespace lede
