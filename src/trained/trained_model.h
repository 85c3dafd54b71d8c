#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "absl/status/statusor.h"
#include "base/checks.h"
#include "base/hash.h"
#include "lede/v1/catalog.pb.h"

namespace lede {

// What is known of a reader when a model is asked about them. Null stands for nothing.
struct ReaderFacts {
  // Their row in the model, if they have one.
  std::optional<uint32_t> row;
  // What they clicked or read, newest first.
  std::span<const ItemKey> history;
  // Of the visit, and of the stored user. The visit's win.
  const Attributes* attributes = nullptr;
  const Attributes* stored_attributes = nullptr;
  const google::protobuf::Map<std::string, double>* features = nullptr;
  // The visit's user_factors, or else the stored user's.
  std::span<const float> factors;
};

// A model from `lede train`. Whatever the method, its score is
//
//   item's bias + reader's vector . item's vector
//
// and it may also put readers in segments. Immutable and thread-safe.
class TrainedModel {
 public:
  static constexpr size_t kMaxFileBytes = size_t{1} << 30;

  // Takes the bytes of a model file. Refuses, naming the cause, whatever is cut short, damaged, of
  // a later format, inconsistent or not finite, so that no later call can fail.
  static absl::StatusOr<std::shared_ptr<const TrainedModel>> Parse(absl::string_view file);

  virtual ~TrainedModel() = default;

  virtual const std::string& method() const = 0;
  // Of both vectors, up to kMaxNames. 0 in a model that has only segments.
  virtual size_t width() const = 0;
  virtual size_t user_count() const = 0;
  virtual size_t item_count() const = 0;
  // Whether a score is the log-odds of a click, and not only a way to rank.
  virtual bool scores_are_log_odds() const = 0;

  virtual std::optional<uint32_t> FindUser(absl::string_view user_id) const = 0;
  virtual absl::string_view UserAt(uint32_t row) const = 0;

  // Writes width() numbers: the reader's own if they have a row, or else those that their history,
  // attributes and features predict. Returns false if nothing is known of them. It is on the
  // request path, so it allocates nothing and takes a few microseconds at most.
  virtual bool ReaderVector(const ReaderFacts& reader, std::span<float> vector) const = 0;
  // Writes the bias and then width() numbers: the item's own if it was trained on, or else those
  // that its content predicts. Returns false if nothing is known of it.
  virtual bool ItemVector(const v1::Item& item, std::span<float> bias_and_vector) const = 0;

  // Whether a story is partly represented by its commenters.
  virtual bool has_commenters() const = 0;
  // As ItemVector, with these distinct users' rows in place of the commenters seen in training.
  virtual bool CommentedItemVector(const v1::Item& item, std::span<const uint32_t> commenters,
                                   std::span<float> bias_and_vector) const = 0;

  // The vector of a typical reader, for any `number`: a repeatable sample of those trained on,
  // even in a model that keeps no users.
  virtual void SampleVector(uint64_t number, std::span<float> vector) const = 0;

  virtual bool has_segments() const = 0;
  // `vector` is from ReaderVector, or empty if that knew nothing. Empty for no segment.
  virtual absl::string_view SegmentOf(const ReaderFacts& reader,
                                      std::span<const float> vector) const = 0;
};

}  // namespace lede
