#pragma once

#include <cstdint>

#include "journal/decision_id.h"
#include "journal/journal.h"
#include "learn/last_clicks.h"
#include "learn/mark_book.h"
#include "learn/state.h"
#include "learn/trails.h"
#include "lede/v1/recommender.pb.h"

namespace lede {

// Gives each event its outcome, matching it with its decision and with what was counted before.
// Accepted events become journal records that hold all that is needed to learn from them.
class Join {
 public:
  struct Counters {
    // Events on a decision that was issued but that a crash or a full queue lost.
    int64_t on_lost_decisions = 0;
    // Events from a second page view of a decision that was not cacheable.
    int64_t on_reused_decisions = 0;
  };

  Join(const State& state, Journal& journal, MarkBook& marks, const DecisionIds& ids)
      : state_(state),
        journal_(journal),
        marks_(marks),
        ids_(ids),
        trails_(state),
        last_clicks_(state.readers()) {}

  struct Times {
    Micros now;
    // Events' times move `now` on. Otherwise it caps them.
    bool follows_events;
    // By the wall clock. An event's identity is remembered from then, whatever time it tells of.
    Micros arrival;
  };

  // Appends at most one record an event to `group`, the group being committed. Fails only if the
  // store does.
  absl::Status Admit(const v1::FeedbackRequest& request, v1::FeedbackResponse& response,
                     Group& group, Times times);

  const Counters& counters() const { return counters_; }

 private:
  using Result = absl::StatusOr<v1::EventResult>;

  Result AdmitOnDecision(const v1::Event& event, stored::Event accepted);
  Result AdmitOnItsOwn(const v1::Event& event, stored::Event accepted);
  // Adds the event to those of its reader's last click, if that was not too long before.
  void CreditLastClick(const v1::Event& event, stored::Event accepted);
  void DescribeVisit(const v1::Event& event, const Module& module, stored::Context& context);
  absl::StatusOr<bool> ReadDecision(DecisionRef reference);
  void NoteShowing(MarkBook::Entry& marks, stored::Event& event);
  void NoteReuse(const stored::Decision& decision);
  // Where events on the decision just read go.
  stored::Events& EventsOfDecision();
  void FinishRecord();

  const State& state_;
  Journal& journal_;
  MarkBook& marks_;
  const DecisionIds& ids_;
  Trails trails_;
  LastClicks last_clicks_;
  Counters counters_;

  Group* group_ = nullptr;
  Micros now_ = 0;
  Micros arrival_ = 0;
  Position decision_position_ = kNowhere;
  stored::Record decision_;
  stored::Record record_;
  stored::Reader profile_;
  Activity activity_;
};

}  // namespace lede
