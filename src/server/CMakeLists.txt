find_package(nlohmann_json REQUIRED)
pkg_check_modules(microhttpd REQUIRED IMPORTED_TARGET libmicrohttpd)
pkg_check_modules(prometheus REQUIRED IMPORTED_TARGET prometheus-cpp-core)

find_path(GRPC_PROTO_ROOT grpc/health/v1/health.proto PATHS /usr/share/grpc-proto REQUIRED)
lede_proto_library(lede_health_proto ROOT ${GRPC_PROTO_ROOT} FILES grpc/health/v1/health.proto)
lede_proto_library(lede_health_stubs GRPC ROOT ${GRPC_PROTO_ROOT} FILES grpc/health/v1/health.proto
                   LINK lede_health_proto gRPC::grpc++)

lede_library(server lede_base lede_engine lede_storage lede_formats lede_console lede_health_stubs
             gRPC::grpc++_reflection nlohmann_json::nlohmann_json
             PkgConfig::microhttpd PkgConfig::prometheus)
