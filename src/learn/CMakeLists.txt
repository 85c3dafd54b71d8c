lede_library(learn lede_journal lede_rank lede_insight)
