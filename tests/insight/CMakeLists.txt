lede_test(insight lede_insight)
