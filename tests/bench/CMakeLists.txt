# The programs that run.py drives. The target `bench` builds them all, with the daemon.
pkg_check_modules(nghttp2 REQUIRED IMPORTED_TARGET libnghttp2)

add_library(bench_support STATIC click_schedule.cc connection.cc workload.cc)
target_include_directories(bench_support PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(bench_support PUBLIC lede_base absl::flags absl::flags_parse
                                           PkgConfig::nghttp2)

add_custom_target(bench)
add_dependencies(bench lede)

function(bench_program name)
  add_executable(bench_${name} ${name}.cc)
  target_link_libraries(bench_${name} PRIVATE PkgConfig::jemalloc bench_support ${ARGN})
  add_dependencies(bench bench_${name})
endfunction()

bench_program(coverage lede_eval)
bench_program(click_floor lede_engine GTest::gmock)
bench_program(decision lede_engine lede_storage)
bench_program(empty_server lede_server lede_grpc_stubs)
bench_program(forecast lede_insight)
bench_program(insights lede_insight)
bench_program(large_pool lede_engine lede_storage)
bench_program(load)
bench_program(next_click lede_engine)
bench_program(populate)
bench_program(watched_tests lede_eval)
bench_program(world lede_eval)
