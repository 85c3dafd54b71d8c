lede_test(engine lede_engine lede_storage)
