lede_library(engine lede_learn)
