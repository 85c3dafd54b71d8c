#include <rocksdb/cache.h>
#include <rocksdb/convenience.h>
#include <rocksdb/db.h>
#include <rocksdb/filter_policy.h>
#include <rocksdb/table.h>
#include <rocksdb/table_properties.h>
#include <sys/resource.h>
#include <unistd.h>

#include <filesystem>

#include "absl/strings/match.h"
#include "base/pace.h"
#include "base/status.h"
#include "lede/store.h"

namespace lede {
namespace {

constexpr size_t kMebibyte = size_t{1} << 20;

rocksdb::Slice ToSlice(absl::string_view bytes) { return {bytes.data(), bytes.size()}; }
absl::string_view ToView(rocksdb::Slice bytes) { return {bytes.data(), bytes.size()}; }

absl::Status ToStatus(const rocksdb::Status& status) {
  if (status.ok()) return absl::OkStatus();
  return {status.IsCorruption() ? absl::StatusCode::kDataLoss : absl::StatusCode::kUnavailable,
          status.ToString()};
}

// Flushes and compactions show it every key, which is the one place to make them give way.
class Pacer final : public rocksdb::TablePropertiesCollector,
                    public rocksdb::TablePropertiesCollectorFactory {
 public:
  const char* Name() const override { return "Pacer"; }
  TablePropertiesCollector* CreateTablePropertiesCollector(Context /*context*/) override {
    GiveWayFor(std::chrono::milliseconds(500));
    // Past its patience, a long job would take half of a busy core. At start, it is our own thread.
    if (gettid() != opener_) setpriority(PRIO_PROCESS, gettid(), kNiceness);
    return new Pacer;
  }
  rocksdb::Status Add(const rocksdb::Slice& /*key*/, const rocksdb::Slice& /*value*/) override {
    Pace();
    return rocksdb::Status::OK();
  }
  rocksdb::Status Finish(rocksdb::UserCollectedProperties* /*properties*/) override {
    return rocksdb::Status::OK();
  }
  rocksdb::UserCollectedProperties GetReadableProperties() const override { return {}; }

 private:
  // A share of about a sixth, which is still more than they need.
  static constexpr int kNiceness = 7;
  pid_t opener_ = gettid();
};

rocksdb::DBOptions DatabaseOptions(bool is_new) {
  rocksdb::DBOptions options;
  options.create_if_missing = is_new;
  options.create_missing_column_families = true;
  // The defaults would pass over damage in the middle of the log, or a missing log, in silence.
  options.wal_recovery_mode = rocksdb::WALRecoveryMode::kTolerateCorruptedTailRecords;
  options.track_and_verify_wals_in_manifest = true;
  options.max_total_wal_size = 64 * kMebibyte;
  options.max_manifest_file_size = 8 * kMebibyte;
  options.allow_fallocate = false;
  // Nothing can give way in the middle of a system call, so each is kept short.
  options.writable_file_max_buffer_size = 64 << 10;
  options.bytes_per_sync = kMebibyte;
  options.max_open_files = 512;
  options.info_log_level = rocksdb::InfoLogLevel::WARN_LEVEL;
  options.max_log_file_size = kMebibyte;
  options.keep_log_file_num = 2;
  options.stats_dump_period_sec = 0;
  options.avoid_unnecessary_blocking_io = true;
  return options;
}

// In the order of Store::Table.
std::vector<rocksdb::ColumnFamilyDescriptor> Families() {
  rocksdb::BlockBasedTableOptions blocks;
  blocks.checksum = rocksdb::kXXH3;
  // Reads are scattered and seldom repeated, so a cache of our own adds nothing to the kernel's.
  blocks.no_block_cache = true;

  rocksdb::ColumnFamilyOptions checkpoint;
  checkpoint.compression = rocksdb::kNoCompression;
  checkpoint.table_properties_collector_factories = {std::make_shared<Pacer>()};
  checkpoint.write_buffer_size = 16 * kMebibyte;
  checkpoint.target_file_size_base = 16 * kMebibyte;
  checkpoint.table_factory.reset(rocksdb::NewBlockBasedTableFactory(blocks));

  // Its files never overlap, so they move down without being rewritten and are deleted whole.
  rocksdb::ColumnFamilyOptions journal = checkpoint;
  journal.level0_file_num_compaction_trigger = 1;
  journal.num_levels = 2;
  journal.ttl = 0;
  rocksdb::BlockBasedTableOptions page_per_block = blocks;
  page_per_block.block_size = 2048;
  journal.table_factory.reset(rocksdb::NewBlockBasedTableFactory(page_per_block));

  rocksdb::ColumnFamilyOptions marks = checkpoint;
  marks.max_bytes_for_level_base = 32 * kMebibyte;
  marks.target_file_size_base = 4 * kMebibyte;
  marks.memtable_prefix_bloom_size_ratio = 0.02;
  marks.memtable_whole_key_filtering = true;
  blocks.filter_policy.reset(rocksdb::NewBloomFilterPolicy(10));
  marks.table_factory.reset(rocksdb::NewBlockBasedTableFactory(blocks));

  // It is read only at start, so many files can wait to be merged at once.
  checkpoint.level0_file_num_compaction_trigger = 16;
  checkpoint.level0_slowdown_writes_trigger = 48;
  checkpoint.level0_stop_writes_trigger = 64;

  return {{rocksdb::kDefaultColumnFamilyName, checkpoint},
          {"journal", journal},
          {"joined", marks},
          {"seen", marks}};
}

class DiskStore final : public Store {
 public:
  DiskStore(rocksdb::DB* database, std::vector<rocksdb::ColumnFamilyHandle*> families)
      : database_(database), families_(families.begin(), families.end()) {}

  absl::Status Write(const Batch& batch, bool sync) override {
    size_t bytes = 0;
    for (const Change& change : batch.changes) {
      bytes += 16 + change.key.size() + (change.value ? change.value->size() : 0);
    }
    rocksdb::WriteBatch changes(bytes);
    for (const auto& [table, key, value] : batch.changes) {
      LEDE_RETURN_IF_ERROR(ToStatus(value ? changes.Put(Family(table), key, *value)
                                          : changes.Delete(Family(table), key)));
    }
    rocksdb::WriteOptions options;
    options.sync = sync;
    return ToStatus(database_->Write(options, &changes));
  }

  absl::StatusOr<bool> Get(Table table, absl::string_view key, std::string& value) override {
    const rocksdb::Status status = database_->Get({}, Family(table), ToSlice(key), &value);
    if (status.ok() || status.IsNotFound()) return status.ok();
    return ToStatus(status);
  }

  absl::Status Scan(Table table, absl::string_view first, const Visitor& visit) override {
    const std::unique_ptr<rocksdb::Iterator> row(database_->NewIterator({}, Family(table)));
    for (row->Seek(ToSlice(first)); row->Valid(); row->Next()) {
      LEDE_RETURN_IF_ERROR(visit(ToView(row->key()), ToView(row->value())));
    }
    return ToStatus(row->status());
  }

  absl::Status DiscardBefore(Table table, absl::string_view end) override {
    // Whole files only: a range tombstone would make compaction rewrite all that is kept.
    const rocksdb::Slice limit = ToSlice(end);
    return ToStatus(rocksdb::DeleteFilesInRange(database_.get(), Family(table), nullptr, &limit,
                                                /*include_end=*/false));
  }

 private:
  rocksdb::ColumnFamilyHandle* Family(Table table) {
    return families_[static_cast<size_t>(table)].get();
  }

  std::unique_ptr<rocksdb::DB> database_;
  std::vector<std::unique_ptr<rocksdb::ColumnFamilyHandle>> families_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Store>> OpenDiskStore(const std::string& directory) {
  namespace fs = std::filesystem;
  // RocksDB renames and deletes files that look like its own, so it gets a folder to itself.
  const fs::path path = fs::path(directory) / "rocksdb";
  std::error_code error;
  // It holds readers' histories and the key to decision ids.
  if (fs::create_directories(path, error)) fs::permissions(path, fs::perms::owner_all, error);
  bool is_new = true;
  if (!error) {
    for (const auto& file : fs::directory_iterator(path, error)) {
      is_new &= file.path().extension() != ".sst" && file.path().extension() != ".log";
    }
  }
  if (error) {
    return absl::FailedPreconditionError(
        absl::StrCat("cannot use the data directory ", directory, ": ", error.message()));
  }
  rocksdb::DB* database = nullptr;
  std::vector<rocksdb::ColumnFamilyHandle*> families;
  const absl::Status status =
      ToStatus(rocksdb::DB::Open(DatabaseOptions(is_new), path, Families(), &families, &database));
  if (status.ok()) return std::make_unique<DiskStore>(database, std::move(families));
  const bool locked = absl::StrContains(status.message(), "/LOCK:");
  return absl::Status(
      status.code(),
      absl::StrCat("cannot open the data directory ", directory,
                   locked ? ", which is in use by another process: " : ": ", status.message()));
}

}  // namespace lede
