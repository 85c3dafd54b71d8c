find_package(CLI11 REQUIRED)
find_package(CURL REQUIRED)
lede_library(cli lede_server lede_formats lede_train lede_eval lede_grpc_stubs CLI11::CLI11 CURL::libcurl)

add_executable(lede main.cc)
target_link_libraries(lede PRIVATE PkgConfig::jemalloc lede_cli)
target_compile_definitions(lede PRIVATE LEDE_VERSION="${PROJECT_VERSION}")
set_target_properties(lede PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
install(TARGETS lede)
