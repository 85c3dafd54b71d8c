#pragma once

#include <string>

#include "absl/functional/function_ref.h"
#include "lede/v1/recommender.pb.h"
#include "train/dataset.h"

// The files of a Dataset, a message at a time. An error from `take` makes its row a bad one.
namespace lede {

absl::Status ReadItems(const DatasetOptions& options,
                       absl::FunctionRef<absl::Status(v1::Item&)> take);
absl::Status ReadUsers(const DatasetOptions& options,
                       absl::FunctionRef<absl::Status(v1::User&)> take);
absl::Status ReadEvents(const DatasetOptions& options,
                        absl::FunctionRef<absl::Status(v1::Event&)> take);

// As messages name it.
inline std::string NameOf(const DatasetFile& file) {
  return file.path == "-" ? "standard input" : file.path;
}

}  // namespace lede
