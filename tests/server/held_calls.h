#pragma once

#include <cstddef>
#include <string>
#include <utility>
#include <vector>

#include "absl/synchronization/mutex.h"
#include "lede/v1/recommender.pb.h"
#include "server/method.h"

namespace lede {

// A method table for testing transports. Its handlers echo a request's text: at once, or if the
// text starts with "hold", when the test says so.
class HeldCalls {
 public:
  MethodTable Methods() {
    return {MakeMethod<v1::RecommendRequest, v1::RecommendResponse>(
                [this](const auto& request, auto& response, const Method::Done& done) {
                  response.mutable_decision_id()->append(request.module());
                  Handle(request.module(), done);
                }),
            MakeMethod<v1::FeedbackRequest, v1::FeedbackResponse>(
                [this](const auto& request, auto& response, const Method::Done& done) {
                  response.add_results()->set_reason(request.events(0).type());
                  Handle(request.events(0).type(), done);
                })};
  }

  // Whether `count` calls in all have been held, by the end of `patience`.
  bool AwaitHeld(size_t count, absl::Duration patience = absl::Seconds(60)) {
    const auto reached = [&] { return held_.size() >= count; };
    const absl::MutexLock lock(&mutex_);
    return mutex_.AwaitWithTimeout(absl::Condition(&reached), patience);
  }

  // Answers the call that was held `index`th, counting from 0.
  void Answer(size_t index, absl::Status status = absl::OkStatus()) {
    AwaitHeld(index + 1);
    const absl::MutexLock lock(&mutex_);
    held_.at(index)(std::move(status));
  }

 private:
  void Handle(const std::string& text, const Method::Done& done) {
    if (!text.starts_with("hold")) return done(absl::OkStatus());
    const absl::MutexLock lock(&mutex_);
    held_.push_back(done);
  }

  absl::Mutex mutex_;
  std::vector<Method::Done> held_;
};

}  // namespace lede
