lede_library(train lede_trained lede_formats)
