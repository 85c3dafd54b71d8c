lede_test(model lede_engine)
