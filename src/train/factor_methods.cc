#include "train/factor_methods.h"

#include "base/status.h"
#include "train/factors.h"
#include "train/losses.h"

namespace lede {
namespace {

enum class Method : uint8_t { kFactors, kRegression, kTransitions };

constexpr const char* kNames[] = {"factors", "regression", "transitions"};

Loss DefaultLoss(Method method, const Dataset& data, const TrainOptions& options) {
  if (data.responses == Responses::kRatings) return Loss::kSquared;
  if (data.responses == Responses::kImpressions) return Loss::kClassification;
  return method == Method::kTransitions || options.commenters ? Loss::kBpr : Loss::kSquared;
}

// Of a log of clicks alone, keeps the clicks, less those that repeat one before.
GroupedRows GroupByReader(const Dataset& data, const RowFilter& filter, bool order_matters) {
  std::vector<uint32_t> last_reader(data.items.size(), UINT32_MAX);
  const auto tidy = [&](std::vector<Row>& rows) {
    GroupedRows::SortByTime(rows);
    if (data.responses != Responses::kClicks) return;
    size_t kept = 0;
    for (const Row& row : rows) {
      const bool repeats = order_matters ? kept > 0 && rows[kept - 1].item == row.item
                                         : last_reader[row.item] == row.reader;
      if (row.value == 0 || repeats) continue;
      last_reader[row.item] = row.reader;
      rows[kept++] = row;
    }
    rows.resize(kept);
  };
  return {data.rows, filter, &Row::reader, data.reader_ids.size(), tidy};
}

absl::StatusOr<v1::TrainedModel> Fit(Method method, const Dataset& data, const RowFilter& filter,
                                     const TrainOptions& options) {
  const bool has_transitions = method == Method::kTransitions;
  const Loss loss = options.loss.value_or(DefaultLoss(method, data, options));
  // The defaults fill whole cache lines.
  const bool is_wide = data.responses == Responses::kClicks && !has_transitions;
  const int usual = is_wide ? 62 : 30;
  const int factors = options.factors > 0 ? options.factors : usual;
  if (const int most = kMostFactors / (has_transitions ? 2 : 1); factors > most) {
    return Invalid("--factors is ", factors, ", and the most for this method is ", most);
  }
  if (loss == Loss::kClassification && data.responses == Responses::kRatings) {
    return Invalid("ratings are not classes; choose another --loss, or leave out --ratings");
  }
  if (options.commenters && !options.keep_users) {
    return Invalid("--commenters needs the users' rows; leave out --no-users");
  }
  const GroupedRows by_reader = GroupByReader(data, filter, has_transitions);
  if (by_reader.file().size() == 0) return Invalid("there are no clicks or ratings to train on");

  const FactorTask task{
      .data = data,
      .options = options,
      .by_reader = by_reader,
      .reader_features = method == Method::kRegression ? &data.reader_features : nullptr,
      .item_features = &data.item_features,
      .loss = loss,
      .factors = static_cast<size_t>(factors),
      .transition_width = static_cast<size_t>(has_transitions ? factors : 0)};
  const bool alternates = !has_transitions && !options.commenters && !IsPairwise(loss) &&
                          (loss == Loss::kSquared || !task.has_only_clicks());
  v1::TrainedModel model =
      ToModel(task, alternates ? SolveAlternately(task) : SolveByDescent(task));
  model.set_method(absl::StrCat(kNames[static_cast<int>(method)], ", ", NameOf(loss), " loss",
                                options.commenters ? ", with commenters" : ""));
  return model;
}

}  // namespace

absl::StatusOr<v1::TrainedModel> TrainFactors(const Dataset& data, const RowFilter& filter,
                                              const TrainOptions& options) {
  return Fit(Method::kFactors, data, filter, options);
}

absl::StatusOr<v1::TrainedModel> TrainRegression(const Dataset& data, const RowFilter& filter,
                                                 const TrainOptions& options) {
  return Fit(Method::kRegression, data, filter, options);
}

absl::StatusOr<v1::TrainedModel> TrainTransitions(const Dataset& data, const RowFilter& filter,
                                                  const TrainOptions& options) {
  return Fit(Method::kTransitions, data, filter, options);
}

}  // namespace lede
