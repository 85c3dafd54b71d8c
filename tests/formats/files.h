#pragma once

#include <unistd.h>

#include <cstdio>
#include <fstream>
#include <functional>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "formats/input.h"
#include "formats/json.h"
#include "formats/row_sink.h"
#include "gmock/gmock.h"

namespace lede {

class TempFile {
 public:
  explicit TempFile(absl::string_view content) { std::ofstream(path_) << content; }
  TempFile(const TempFile&) = delete;
  TempFile& operator=(const TempFile&) = delete;
  ~TempFile() { std::remove(path_.c_str()); }

  const std::string& path() const { return path_; }

 private:
  std::string path_ = absl::StrCat(testing::TempDir(), "lede-formats-", getpid());
};

// All that a reader gave. `rows` is JSON, with ' for " so that tests can be read.
struct Reading : RowSink {
  Reading(absl::string_view content, const std::function<absl::Status(Input&, RowSink&)>& read) {
    const TempFile file(content);
    error = std::string(read(*Input::Open(file.path()).value(), *this).message());
  }

  absl::Status Accept(int64_t line, std::unique_ptr<google::protobuf::Message> row) override {
    lines.push_back(line);
    rows.push_back(absl::StrReplaceAll(ToJson(*row, JsonZeros::kOmit), {{"\"", "'"}}));
    messages.push_back(std::move(row));
    return absl::OkStatus();
  }
  absl::Status Refuse(int64_t line, absl::string_view reason) override {
    refusals.push_back(absl::StrCat(line, ": ", reason));
    return absl::OkStatus();
  }
  void Note(absl::string_view text) override { notes.emplace_back(text); }

  std::vector<int64_t> lines;
  std::vector<std::string> rows;
  std::vector<std::unique_ptr<google::protobuf::Message>> messages;
  std::vector<std::string> refusals;
  std::vector<std::string> notes;
  std::string error;
};

}  // namespace lede
