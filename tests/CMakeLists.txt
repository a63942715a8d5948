find_package(Catch2 REQUIRED)
find_package(simdjson REQUIRED)

# Tests spend their time in the library, so they are compiled for a quick build rather than a quick run.
add_compile_options(-O0 -fno-lto)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.cpp)
add_library(ep_test_support STATIC ${support_sources})
target_include_directories(ep_test_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(ep_test_support PUBLIC ep_core_engine Catch2::Catch2)

# One executable for each directory of unit/. The linker takes only the modules that it calls.
file(GLOB modules RELATIVE ${PROJECT_SOURCE_DIR}/lib ${PROJECT_SOURCE_DIR}/lib/*/*/CMakeLists.txt)
list(TRANSFORM modules REPLACE "(.*)/(.*)/CMakeLists.txt" "ep_\\1_\\2")
file(GLOB suites CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/unit unit/*)
foreach(suite IN LISTS suites)
  file(GLOB sources CONFIGURE_DEPENDS unit/${suite}/*.cpp)
  add_executable(test_${suite} ${sources})
  target_link_libraries(test_${suite} PRIVATE ep_test_support ${modules} simdjson::simdjson)
  add_test(NAME ${suite} COMMAND test_${suite} WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
endforeach()

add_subdirectory(fuzz)
