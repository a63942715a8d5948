cmake_minimum_required(VERSION 3.22)
project(ep VERSION 0.1.0 DESCRIPTION "Event-time stream processing and pattern detection as Unix filters"
        LANGUAGES C CXX)

option(EP_WERROR "Treat compiler warnings as errors" OFF)
option(EP_TESTS "Build the tests" ON)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS ON)  # The standard library knows __int128 only in this mode.
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

add_compile_options(-Wall -Wextra -Wshadow -Wno-missing-field-initializers $<$<BOOL:${EP_WERROR}>:-Werror>)
# A tool loads only the libraries that it calls, which keeps its start-up short.
add_link_options(LINKER:--as-needed)

add_subdirectory(lib)
add_subdirectory(tools)
if(EP_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
