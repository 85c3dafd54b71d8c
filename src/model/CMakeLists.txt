find_package(Eigen3 REQUIRED NO_MODULE)
lede_library(model lede_catalog lede_kernels lede_text Eigen3::Eigen)
