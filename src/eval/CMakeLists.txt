lede_library(eval lede_base lede_engine)
