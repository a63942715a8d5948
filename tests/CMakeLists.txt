find_package(Catch2 REQUIRED)
find_package(simdjson REQUIRED)

# Tests spend their time in the library, so they are compiled for a quick build rather than a quick run.
add_compile_options(-O0 -fno-lto)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.cpp)
add_library(ep_test_support STATIC ${support_sources})
target_include_directories(ep_test_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(ep_test_support PUBLIC ep_stream Catch2::Catch2)

# One executable for each directory of unit/, named after the module that it tests.
file(GLOB suites CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/unit unit/*)
foreach(module IN LISTS suites)
  file(GLOB sources CONFIGURE_DEPENDS unit/${module}/*.cpp)
  add_executable(test_${module} ${sources})
  target_link_libraries(test_${module} PRIVATE ep_test_support ep_${module})
  if(module MATCHES "^(sql|pattern|operators|source|kafka)$")
    target_link_libraries(test_${module} PRIVATE ep_functions)
  endif()
  add_test(NAME ${module} COMMAND test_${module} WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
endforeach()
target_link_libraries(test_json PRIVATE simdjson::simdjson)

add_subdirectory(fuzz)
add_subdirectory(speed)
