#pragma once

#include <memory>
#include <set>
#include <string>
#include <vector>

#include "catalog/item_table.h"
#include "catalog/reader_table.h"
#include "insight/insights.h"
#include "learn/lineup.h"
#include "retrieve/librarian.h"

namespace lede {

// Everything that the journal adds up to. It changes only by Apply, so serving, recovery and
// simulation all take one path. One thread at a time, except as ReaderTable allows.
class State {
 public:
  explicit State(PolicyFactories policies) : policies_(std::move(policies)) {}

  // Returns a status for each entry of a catalog write, and none for other records.
  std::vector<absl::Status> Apply(const stored::Record& record);
  // Makes applying these faster, and changes nothing.
  void Prefetch(std::span<const stored::Record* const> records) const;

  // Whether a tick would have anything to do, other than follow the clock.
  bool wants_tick() const { return wants_tick_; }

  // A snapshot, if anything has happened since the last that requests should see.
  std::shared_ptr<const Snapshot> Publish();

  void ResetCounters();
  // Holds a model until the record that swaps it in is applied.
  void Stage(std::shared_ptr<LoadedModel> model) { models_.Stage(std::move(model)); }

  // The latest time in the journal.
  Micros clock() const { return clock_; }
  const v1::Config& config() const { return *config_; }
  Retention retention() const { return retention_; }
  const Lineup& lineup() const { return lineup_; }
  // A module that is in the config now.
  absl::StatusOr<const Lineup::Served*> Served(const std::string& name) const;

  const Insights& insights() const { return insights_; }
  const RuleBook& rules() const { return rules_; }
  // Whether some module credits events of that type to a reader's last click.
  bool CreditsLastClick(const std::string& type) const { return credited_.contains(type); }
  bool credits_last_clicks() const { return !credited_.empty(); }
  const ModelShelf& models() const { return models_; }
  const ItemTable& items() const { return items_; }
  const ReaderTable& readers() const { return readers_; }
  const Library& library() const { return librarian_.library(); }
  Needs needs() const { return librarian_.needs(); }

 private:
  friend class Checkpointer;

  Classroom classroom() { return {items_, readers_, rules_, clock_}; }
  void SetClock(const stored::Record& record);
  void Configure(const v1::Config& config);
  void Relist();
  void ApplyEvents(const stored::Events& events);
  void DeleteReader(ReaderId reader);
  void Merge(const stored::Merges::Merge& merge);
  void Tick(bool thorough);
  absl::Status ListItem(const absl::StatusOr<ItemPtr>& item);

  PolicyFactories policies_;
  Micros clock_ = 0;
  std::shared_ptr<const v1::Config> config_ = std::make_shared<v1::Config>();
  Retention retention_;
  std::set<std::string> credited_;
  ItemTable items_;
  ReaderTable readers_;
  Librarian librarian_;
  Insights insights_;
  RuleBook rules_;
  ModelShelf models_;
  Lineup lineup_;
  bool wants_tick_ = false;
  bool wants_publish_ = false;
};

}  // namespace lede
