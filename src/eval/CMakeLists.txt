find_package(nlohmann_json REQUIRED)
lede_library(eval lede_base lede_engine lede_train lede_simulation_proto
             nlohmann_json::nlohmann_json)

# Writes generated/eval/<name>.inc, which holds `{"stem", "text"},` for each of the other arguments.
function(embed_files name)
  set(entries "")
  foreach(path ${ARGN})
    file(READ ${path} text)
    cmake_path(GET path STEM stem)
    string(APPEND entries "{\"${stem}\", R\"embedded(${text})embedded\"},\n")
  endforeach()
  file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/generated/eval/${name}.inc CONTENT "@entries@" @ONLY)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${ARGN})
endfunction()

file(GLOB worlds CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/config/worlds/*.txtpb)
embed_files(worlds ${worlds})

find_file(LEDE_CHART_JS chart.min.js PATHS /usr/share/javascript/chart.js REQUIRED)
embed_files(report_assets ${CMAKE_CURRENT_SOURCE_DIR}/report.html ${LEDE_CHART_JS})
