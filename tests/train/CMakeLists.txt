lede_test(train lede_train)
