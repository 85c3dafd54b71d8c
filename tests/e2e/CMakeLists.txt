# Debian's interpreter, since it has the python3-* packages that match the system's gRPC.
set(LEDE_PYTHON /usr/bin/python3 CACHE FILEPATH "Python with grpcio, protobuf and pytest")

file(GLOB suites CONFIGURE_DEPENDS test_*.py)
foreach(suite ${suites})
  cmake_path(GET suite STEM name)
  add_test(NAME e2e.${name} COMMAND ${LEDE_PYTHON} -m pytest -q -rs -p no:cacheprovider ${suite})
  set_tests_properties(e2e.${name} PROPERTIES
                       ENVIRONMENT LEDE_BINARY=$<TARGET_FILE:lede> TIMEOUT 600)
endforeach()
