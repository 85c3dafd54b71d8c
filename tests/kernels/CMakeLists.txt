lede_test(kernels lede_kernels)
