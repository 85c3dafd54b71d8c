lede_test(text lede_text)
