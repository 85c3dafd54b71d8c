find_package(ICU REQUIRED COMPONENTS uc)
lede_library(text lede_base ICU::uc)
