lede_library(rank lede_retrieve lede_policy)
