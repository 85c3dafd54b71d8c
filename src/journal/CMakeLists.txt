find_package(OpenSSL REQUIRED COMPONENTS Crypto)
lede_library(journal lede_base lede_stored_proto OpenSSL::Crypto)
