cmake_minimum_required(VERSION 3.25)
project(lede VERSION 0.2.0 LANGUAGES C CXX)

option(LEDE_TESTS "Build the tests and benchmarks" ${PROJECT_IS_TOP_LEVEL})

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(absl REQUIRED)
find_package(Protobuf REQUIRED)
find_package(gRPC REQUIRED)
find_package(spdlog REQUIRED)
# For programs. glibc's allocator is slow to free on one thread what another allocated.
pkg_check_modules(jemalloc REQUIRED IMPORTED_TARGET jemalloc)

# Settings for the project's own code, as opposed to generated code.
add_library(lede_settings INTERFACE)
target_compile_options(lede_settings INTERFACE -Wall -Wextra -Wshadow -Wno-missing-field-initializers)
target_include_directories(lede_settings INTERFACE include src)

# Makes the current folder's sources the library lede_<name>, linked to the other arguments.
function(lede_library name)
  file(GLOB sources CONFIGURE_DEPENDS *.cc)
  list(FILTER sources EXCLUDE REGEX "/main\\.cc$")
  add_library(lede_${name} STATIC ${sources})
  target_link_libraries(lede_${name} PUBLIC lede_settings ${ARGN})
endfunction()

# Writes generated/<name>.inc, which holds `{"path from root", "text"},` for each other argument.
function(embed_files name root)
  set(entries "")
  foreach(path ${ARGN})
    file(READ ${path} text)
    cmake_path(RELATIVE_PATH path BASE_DIRECTORY ${root})
    string(APPEND entries "{\"${path}\", R\"embedded(${text})embedded\"},\n")
  endforeach()
  file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/generated/${name}.inc CONTENT "@entries@" @ONLY)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${ARGN})
endfunction()

add_subdirectory(proto)

# Each folder uses only those before it.
foreach(folder base kernels text journal catalog trained model retrieve policy rank insight learn
               engine storage formats train eval console server cli)
  if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/src/${folder}/CMakeLists.txt)
    add_subdirectory(src/${folder})
  endif()
endforeach()

if(LEDE_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
