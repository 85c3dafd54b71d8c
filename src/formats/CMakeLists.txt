find_package(LibXml2 REQUIRED)
find_library(libcsv csv REQUIRED)
lede_library(formats lede_base LibXml2::LibXml2 ${libcsv})
