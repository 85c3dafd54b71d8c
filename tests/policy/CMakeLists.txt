lede_test(policy lede_engine)
