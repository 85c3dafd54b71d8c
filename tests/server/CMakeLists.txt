lede_test(server lede_server lede_grpc_stubs)
