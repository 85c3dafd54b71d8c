pkg_check_modules(highway REQUIRED IMPORTED_TARGET libhwy)
lede_library(kernels lede_base PkgConfig::highway)
