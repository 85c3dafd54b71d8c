pkg_check_modules(rocksdb REQUIRED IMPORTED_TARGET rocksdb)
lede_library(storage lede_base PkgConfig::rocksdb)
