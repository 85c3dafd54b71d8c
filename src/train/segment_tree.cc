#include <algorithm>
#include <numeric>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "base/status.h"
#include "train/segments.h"
#include "train/split_finder.h"
#include "trained/columns.h"

namespace lede {
namespace {

struct Test {
  const v1::ModelColumn* column;
  float threshold;
  bool is_above;
};

struct Leaf {
  int node = 0;
  std::vector<Test> path;
  std::optional<SplitFinder::Split> split;
};

std::vector<Test> Extended(std::vector<Test> path, const Test& test) {
  std::erase_if(path, [&test](const Test& earlier) {
    if (IsNumeric(*test.column)) {
      return earlier.column == test.column && earlier.is_above == test.is_above;
    }
    return test.is_above && !IsNumeric(*earlier.column) &&
           earlier.column->name() == test.column->name();
  });
  path.push_back(test);
  return path;
}

void Describe(std::string* name, const Test& test) {
  if (IsNumeric(*test.column)) {
    absl::StrAppendFormat(name, "%s%s%.7g", ColumnName(*test.column),
                          test.is_above ? ">" : "<=", test.threshold);
  } else {
    absl::StrAppend(name, test.column->name(), test.is_above ? "=" : "!=", test.column->value());
  }
}

void AddName(const Leaf& leaf, v1::Segments& segments) {
  std::string name = leaf.path.empty() ? "everyone" : absl::StrJoin(leaf.path, ", ", Describe);
  if (name.size() > kMaxIdBytes || std::ranges::count(segments.names(), name) > 0) {
    name = absl::StrCat("segment ", segments.names_size() + 1);
  }
  segments.mutable_tree(leaf.node)->set_segment(segments.names_size());
  segments.add_names(name);
}

}  // namespace

absl::StatusOr<v1::TrainedModel> TrainTree(const Dataset& data, const RowFilter& filter,
                                           const TrainOptions& options) {
  LEDE_RETURN_IF_ERROR(CheckReadersAreDescribed(data));
  const int most = options.segments > 0 ? options.segments : kDefaultSegments;
  PassCounter passes(options, kMaxDirectionPasses + most);
  const Tastes tastes = FindTastes(data, filter, options, passes);
  const SplitFinder finder(data.reader_features, tastes, options);

  v1::TrainedModel model;
  model.set_method("segments from a decision tree");
  v1::Segments& segments = *model.mutable_segments();
  std::vector<Leaf> leaves;
  const auto add_leaf = [&](std::vector<Test> path, std::span<const uint32_t> units) {
    leaves.push_back({segments.tree_size(), std::move(path), finder.Find(units)});
    segments.add_tree();
    return leaves.back().node;
  };
  std::vector<uint32_t> everyone(tastes.units.size());
  std::iota(everyone.begin(), everyone.end(), 0);
  add_leaf({}, everyone);
  while (std::ssize(leaves) < most) {
    const auto best = std::ranges::max_element(
        leaves, {}, [](const Leaf& leaf) { return leaf.split ? leaf.split->gain : 0; });
    const Leaf parent = *best;
    if (!parent.split) break;
    leaves.erase(best);
    const SplitFinder::Split& split = *parent.split;
    const v1::ModelColumn* column = &data.reader_features.columns[split.column];
    v1::TreeNode& node = *segments.mutable_tree(parent.node);
    *node.mutable_column() = *column;
    node.set_threshold(split.threshold);
    node.set_below(add_leaf(Extended(parent.path, {column, split.threshold, false}), split.below));
    node.set_above(add_leaf(Extended(parent.path, {column, split.threshold, true}), split.above));
    passes.Count(absl::StrCat(leaves.size(), " segments"));
  }
  for (const Leaf& leaf : leaves) AddName(leaf, segments);
  return model;
}

}  // namespace lede
