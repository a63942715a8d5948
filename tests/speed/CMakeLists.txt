add_executable(simdjson-validate simdjson-validate.cpp)
target_compile_options(simdjson-validate PRIVATE -O2)
target_link_libraries(simdjson-validate PRIVATE ep_connect_io simdjson::simdjson)
