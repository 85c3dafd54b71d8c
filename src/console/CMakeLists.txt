lede_library(console lede_formats)

file(GLOB_RECURSE files CONFIGURE_DEPENDS web/*.html web/*.css web/*.js web/*.svg)
embed_files(console/web ${CMAKE_CURRENT_SOURCE_DIR}/web ${files})
