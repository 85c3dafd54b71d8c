lede_test(trained lede_trained)
