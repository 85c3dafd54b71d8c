find_package(nlohmann_json REQUIRED)
lede_library(eval lede_base lede_engine lede_train lede_simulation_proto
             nlohmann_json::nlohmann_json)

file(GLOB worlds CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/config/worlds/*.txtpb)
embed_files(eval/worlds ${PROJECT_SOURCE_DIR}/config/worlds ${worlds})
embed_files(eval/report_page ${CMAKE_CURRENT_SOURCE_DIR} ${CMAKE_CURRENT_SOURCE_DIR}/report.html)
