find_package(Eigen3 REQUIRED)
lede_library(trained lede_catalog lede_kernels lede_trained_proto Eigen3::Eigen)
