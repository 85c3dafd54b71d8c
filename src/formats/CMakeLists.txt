find_package(LibXml2 REQUIRED)
find_package(ZLIB REQUIRED)
find_package(simdjson REQUIRED)
find_library(libcsv csv REQUIRED)
lede_library(formats lede_base LibXml2::LibXml2 ZLIB::ZLIB simdjson::simdjson ${libcsv})

find_path(CHART_JS_FOLDER chart.min.js PATHS /usr/share/javascript/chart.js REQUIRED)
embed_files(formats/chart_library ${CHART_JS_FOLDER} ${CHART_JS_FOLDER}/chart.min.js)
