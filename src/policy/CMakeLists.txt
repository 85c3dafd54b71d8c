lede_library(policy lede_kernels)
