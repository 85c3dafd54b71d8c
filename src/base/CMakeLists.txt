pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash)
lede_library(base lede_proto absl::status absl::statusor absl::strings absl::time
             absl::synchronization absl::flat_hash_map absl::flat_hash_set absl::btree
             spdlog::spdlog PkgConfig::xxhash Threads::Threads)
