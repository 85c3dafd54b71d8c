find_package(Eigen3 REQUIRED NO_MODULE)
lede_library(model lede_catalog lede_kernels lede_text lede_trained Eigen3::Eigen)
