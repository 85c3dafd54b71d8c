# Makes a library from .proto files under ROOT: their messages, or with GRPC their gRPC stubs.
function(lede_proto_library name)
  cmake_parse_arguments(ARG "GRPC" "ROOT" "FILES;LINK" ${ARGN})
  set(out ${PROJECT_BINARY_DIR}/generated)
  file(MAKE_DIRECTORY ${out})
  if(ARG_GRPC)
    set(suffix grpc.pb)
    set(flags --grpc_out=${out} --plugin=protoc-gen-grpc=$<TARGET_FILE:gRPC::grpc_cpp_plugin>)
  else()
    set(suffix pb)
    set(flags --cpp_out=${out})
  endif()
  add_library(${name} STATIC)
  foreach(file ${ARG_FILES})
    string(REGEX REPLACE "proto$" ${suffix} stem ${out}/${file})
    add_custom_command(
      OUTPUT ${stem}.cc ${stem}.h
      COMMAND protobuf::protoc ${flags} -I${ARG_ROOT} ${ARG_ROOT}/${file}
      DEPENDS ${ARG_ROOT}/${file})
    target_sources(${name} PRIVATE ${stem}.cc)
  endforeach()
  target_include_directories(${name} SYSTEM PUBLIC ${out})
  target_link_libraries(${name} PUBLIC protobuf::libprotobuf ${ARG_LINK})
endfunction()

set(services lede/v1/recommender.proto lede/v1/catalog.proto lede/v1/editorial.proto
             lede/v1/experiments.proto lede/v1/insights.proto lede/v1/log.proto
             lede/v1/models.proto lede/v1/rules.proto)
lede_proto_library(lede_proto ROOT ${CMAKE_CURRENT_SOURCE_DIR}
                   FILES ${services} lede/v1/config.proto)
lede_proto_library(lede_grpc_stubs GRPC ROOT ${CMAKE_CURRENT_SOURCE_DIR}
                   FILES ${services} LINK lede_proto gRPC::grpc++)
lede_proto_library(lede_stored_proto ROOT ${CMAKE_CURRENT_SOURCE_DIR}
                   FILES lede/stored/journal.proto lede/stored/checkpoint.proto LINK lede_proto)
lede_proto_library(lede_simulation_proto ROOT ${CMAKE_CURRENT_SOURCE_DIR}
                   FILES lede/v1/world.proto lede/v1/simulation.proto lede/v1/prediction.proto)
lede_proto_library(lede_trained_proto ROOT ${CMAKE_CURRENT_SOURCE_DIR}
                   FILES lede/v1/trained_model.proto)
lede_proto_library(lede_insight_proto ROOT ${CMAKE_CURRENT_SOURCE_DIR}
                   FILES lede/stored/insight.proto)
