# Each source here is a libFuzzer target. In every build it is also a test that replays its corpus.
set(CMAKE_UNITY_BUILD OFF)
if(NOT EP_FUZZ)
  add_library(ep_fuzz_replay OBJECT replay.cpp)
endif()

file(GLOB targets CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/corpus corpus/*)
foreach(name IN LISTS targets)
  add_executable(fuzz_${name} ${name}.cpp)
  target_include_directories(fuzz_${name} PRIVATE ..)
  target_link_libraries(fuzz_${name} PRIVATE ${modules})
  if(EP_FUZZ)
    target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  else()
    target_link_libraries(fuzz_${name} PRIVATE ep_fuzz_replay)
  endif()
  add_test(NAME fuzz_${name}
           COMMAND fuzz_${name} $<$<BOOL:${EP_FUZZ}>:-runs=0> ${CMAKE_CURRENT_SOURCE_DIR}/corpus/${name}
           COMMAND_EXPAND_LISTS)
endforeach()
