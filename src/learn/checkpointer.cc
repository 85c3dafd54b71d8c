#include "learn/checkpointer.h"

#include <algorithm>

#include "base/big_endian.h"
#include "base/pace.h"
#include "base/status.h"
#include "journal/decision_id.h"

namespace lede {
namespace {

constexpr uint32_t kFormatVersion = 2;
constexpr size_t kModelPartBytes = size_t{1} << 20;
constexpr auto kTable = Store::Table::kCheckpoint;

// The first byte of each key. A module sorts before its ledgers.
enum Row : char {
  kIdentityRow = 'a',
  kProgressRow = 'b',
  kCountsRow = 'c',
  kModelFileRow = 'f',
  kNodeRow = 'g',
  kInsightRow = 'h',
  kItemRow = 'i',
  kModuleRow = 'm',
  kLedgerRow = 'n',
  kReaderRow = 'r',
  kTrialRow = 't',
};

std::string KeyOf(Row row, absl::string_view name = {}) {
  return absl::StrCat(std::string(1, row), name);
}

// No name has that byte, which is not UTF-8.
std::string NameOf(const Module& module) {
  return module.name() + (module.branch() == 0 ? "" : "\xff" + ToBigEndian(module.branch()));
}

std::string KeyOfModelPart(uint32_t version, size_t start) {
  return KeyOf(kModelFileRow, ToBigEndian(version) + ToBigEndian(start));
}

template <typename Message>
absl::StatusOr<Message> Parse(absl::string_view bytes) {
  Message message;
  if (message.ParseFromArray(bytes.data(), static_cast<int>(bytes.size()))) return message;
  return absl::DataLossError(absl::StrCat("a stored ", message.GetTypeName(), " is damaged"));
}

}  // namespace

absl::StatusOr<std::string> OpenIdentity(Store& store, std::optional<uint64_t> seed) {
  std::string bytes;
  LEDE_ASSIGN_OR_RETURN(const bool found, store.Get(kTable, KeyOf(kIdentityRow), bytes));
  LEDE_ASSIGN_OR_RETURN(auto identity, Parse<stored::Identity>(bytes));
  if (!found) identity.set_decision_id_key(DecisionIds::NewKey(seed));
  // Each format so far only adds to the last, but an older lede would misread what it adds.
  if (identity.format_version() < kFormatVersion) {
    identity.set_format_version(kFormatVersion);
    Store::Batch batch;
    batch.Put(kTable, KeyOf(kIdentityRow), identity.SerializeAsString());
    LEDE_RETURN_IF_ERROR(store.Write(batch, /*sync=*/true));
  }
  if (identity.format_version() > kFormatVersion) {
    return absl::FailedPreconditionError(absl::StrCat(
        "the data is in format ", identity.format_version(), ", and this lede reads up ",
        "to format ", kFormatVersion, ": use a newer lede"));
  }
  if (identity.decision_id_key().size() != DecisionIds::kKeyBytes) {
    return absl::DataLossError("the stored key to decision ids is damaged");
  }
  return identity.decision_id_key();
}

void PutModelFile(uint32_t version, absl::string_view file, Store::Batch& batch) {
  for (size_t start = 0; start < file.size(); start += kModelPartBytes) {
    batch.Put(kTable, KeyOfModelPart(version, start),
              std::string(file.substr(start, kModelPartBytes)));
    Pace();
  }
}

absl::StatusOr<stored::Progress> Checkpointer::Load() {
  stored::Progress progress;
  LEDE_RETURN_IF_ERROR(
      store_.Scan(kTable, KeyOf(kProgressRow), [&](absl::string_view key, absl::string_view value) {
        return LoadRow(key, value, progress);
      }));
  for (const auto& [version, file] : std::exchange(model_files_, {})) {
    auto model = LoadedModel::Parse(file);
    if (!model.ok())
      return absl::DataLossError(absl::StrCat("a stored model: ", model.status().message()));
    (*model)->set_version(version);
    state_.Stage(*std::move(model));
  }
  state_.rules_ = RuleBook(progress.rules());
  state_.models_.Restore(progress.models());
  state_.lineup_.trunks_.insert(progress.trunks().begin(), progress.trunks().end());
  state_.clock_ = progress.clock();
  state_.readers_.set_step(progress.reader_step());
  state_.Configure(progress.config());
  state_.librarian_.Tick(state_.clock_);
  return progress;
}

absl::Status Checkpointer::LoadRow(absl::string_view key, absl::string_view value,
                                   stored::Progress& progress) {
  if (key[0] == kProgressRow) {
    LEDE_ASSIGN_OR_RETURN(progress, Parse<stored::Progress>(value));
  } else if (key[0] == kCountsRow) {
    LEDE_ASSIGN_OR_RETURN(const auto counts, Parse<stored::Counts>(value));
    state_.librarian_.counts()[key[1]].Restore(counts);
  } else if (key[0] == kModelFileRow) {
    absl::StrAppend(&model_files_[FromBigEndian(key.substr(1, sizeof(uint64_t)))], value);
  } else if (key[0] == kInsightRow) {
    LEDE_RETURN_IF_ERROR(state_.insights_.Restore(key.substr(1), value));
  } else if (key[0] == kTrialRow) {
    LEDE_ASSIGN_OR_RETURN(auto trial, Parse<stored::Trial>(value));
    state_.lineup_.trials_.Add(std::move(trial));
  } else if (key[0] == kNodeRow) {
    LEDE_ASSIGN_OR_RETURN(const auto node, Parse<stored::Node>(value));
    state_.librarian_.graphs()[key[1]].Restore(FromBigEndian(key.substr(2)), node);
  } else if (key[0] == kItemRow) {
    LEDE_ASSIGN_OR_RETURN(auto item, Parse<stored::Item>(value));
    state_.items_.Restore(std::move(item));
  } else if (key[0] == kModuleRow) {
    LEDE_ASSIGN_OR_RETURN(const auto module, Parse<stored::Module>(value));
    state_.lineup_.branches_[module.config().name()].try_emplace(module.branch(), module);
  } else if (key[0] == kLedgerRow) {
    LEDE_ASSIGN_OR_RETURN(const auto ledger, Parse<stored::Ledger>(value));
    state_.lineup_.branches_.at(ledger.module()).at(ledger.branch()).model().Restore(ledger);
  } else {
    LEDE_ASSIGN_OR_RETURN(auto reader, Parse<stored::Reader>(value));
    state_.readers_.Restore(key.substr(1), std::move(reader));
  }
  return absl::OkStatus();
}

void Checkpointer::Begin(Journal& journal) {
  stored::Progress progress;
  progress.set_next_group(journal.next_group());
  progress.set_clock(state_.clock());
  progress.set_reader_step(state_.readers_.step());
  *progress.mutable_config() = state_.config();
  *progress.mutable_journal() = journal.Cut(state_.clock(), state_.retention());
  state_.rules_.Save(*progress.mutable_rules());
  CaptureModules(progress);
  capture_.Put(kTable, KeyOf(kProgressRow), progress.SerializeAsString());

  for (const ItemPtr& item : state_.items_.TakeUnsaved()) {
    capture_.Put(kTable, KeyOf(kItemRow, item->fields().id()), item->stored.SerializeAsString());
    Pace();
  }
  CaptureLibrary();
  state_.insights_.Save([&](const std::string& key, std::optional<std::string> value) {
    capture_.changes.push_back({kTable, KeyOf(kInsightRow, key), std::move(value)});
  });
  unsaved_readers_ = state_.readers_.TakeUnsaved();
  // The store takes keys much faster in order. They are written from the back.
  size_t comparisons = 0;
  std::ranges::sort(unsaved_readers_, [&](const std::string& a, const std::string& b) {
    if (++comparisons % 1024 == 0) Pace();
    return a > b;
  });
}

void Checkpointer::CaptureModules(stored::Progress& progress) {
  Lineup& lineup = state_.lineup_;
  lineup.Visit([&](Module& module) {
    const std::string name = NameOf(module);
    stored::Module saved;
    module.Save(saved, [&](uint64_t serial, stored::Ledger& ledger) {
      ledger.set_module(module.name());
      ledger.set_branch(module.branch());
      capture_.Put(kTable, KeyOf(kLedgerRow, ToBigEndian(serial) + name),
                   ledger.SerializeAsString());
    });
    capture_.Put(kTable, KeyOf(kModuleRow, name), saved.SerializeAsString());
  });
  progress.mutable_trunks()->insert(lineup.trunks_.begin(), lineup.trunks_.end());
  for (Trial& trial : lineup.trials()) {
    if (!trial.TakeUnsaved()) continue;
    capture_.Put(kTable, KeyOf(kTrialRow, ToBigEndian(trial.stored().number())),
                 trial.stored().SerializeAsString());
  }
  for (const auto& [version, bytes] : state_.models_.Save(*progress.mutable_models())) {
    for (size_t start = 0; start < bytes; start += kModelPartBytes)
      capture_.Delete(kTable, KeyOfModelPart(version, start));
  }
}

void Checkpointer::CaptureLibrary() {
  for (char name = 0; name < kCountCount; ++name) {
    stored::Counts counts;
    state_.librarian_.counts()[name].Save(counts);
    capture_.Put(kTable, KeyOf(kCountsRow) + name, counts.SerializeAsString());
  }
  for (char name = 0; name < kGraphCount; ++name) {
    state_.librarian_.graphs()[name].Save([&](uint32_t node, std::optional<std::string> bytes) {
      capture_.changes.push_back(
          {kTable, KeyOf(kNodeRow) + name + ToBigEndian(node), std::move(bytes)});
    });
  }
}

absl::Status Checkpointer::Step(size_t readers) {
  while (slice_.changes.size() < readers && !unsaved_readers_.empty()) {
    const std::string& key = unsaved_readers_.back();
    slice_.changes.push_back({kTable, KeyOf(kReaderRow, key), state_.readers_.Save(key)});
    unsaved_readers_.pop_back();
    Pace();
  }
  LEDE_RETURN_IF_ERROR(store_.Write(slice_, /*sync=*/false));
  slice_ = {};
  if (!unsaved_readers_.empty()) return absl::OkStatus();
  LEDE_RETURN_IF_ERROR(store_.Write(capture_, /*sync=*/true));
  capture_ = {};
  unsaved_readers_.shrink_to_fit();
  return absl::OkStatus();
}

}  // namespace lede
