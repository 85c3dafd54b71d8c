lede_test(eval lede_eval)
