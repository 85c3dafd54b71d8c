#pragma once

#include <unistd.h>

#include <cstdio>
#include <fstream>
#include <string>

#include "absl/strings/str_cat.h"
#include "gtest/gtest.h"
#include "train/dataset.h"

namespace lede {

struct LogText {
  std::string events;
  std::string items;
  std::string users;
};

inline absl::StatusOr<Dataset> ReadText(const LogText& text, DatasetOptions options = {}) {
  for (const auto& [name, content, file] : {std::tuple{"events", &text.events, &options.events},
                                            {"items", &text.items, &options.items},
                                            {"users", &text.users, &options.users}}) {
    if (content->empty()) continue;
    file->path = absl::StrCat(testing::TempDir(), "lede-", getpid(), "-", name);
    std::ofstream(file->path) << *content;
  }
  absl::StatusOr<Dataset> data = ReadDataset(options);
  for (const DatasetFile* file : {&options.events, &options.items, &options.users}) {
    std::remove(file->path.c_str());
  }
  return data;
}

}  // namespace lede
