lede_test(retrieve lede_retrieve)
