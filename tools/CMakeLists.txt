file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/completions)
# Debian's zsh looks in one folder under /usr, and in another under /usr/local. The prefix is known only at the end.
install(CODE [[
  set(zsh_folder site-functions)
  if(CMAKE_INSTALL_PREFIX MATCHES "/usr/?$" AND EXISTS /etc/debian_version)
    set(zsh_folder vendor-completions)
  endif()
]])

set(CMAKE_UNITY_BUILD OFF)
foreach(tool IN LISTS EP_TOOLS)
  add_executable(${tool} ${tool}.cpp)
  string(REPLACE ep- ep_operators_ module ${tool})
  target_link_libraries(${tool} PRIVATE ${module})
  set_target_properties(${tool} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

  set(bash ${PROJECT_BINARY_DIR}/completions/${tool})
  set(zsh ${PROJECT_BINARY_DIR}/completions/_${tool})
  add_custom_command(TARGET ${tool} POST_BUILD
                     COMMAND ${tool} --completion bash > ${bash}
                     COMMAND ${tool} --completion zsh > ${zsh})
  install(TARGETS ${tool})
  install(FILES ${bash} DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
  install(FILES ${zsh} DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/\${zsh_folder})
endforeach()

# librdkafka allocates each message on one thread, and it is freed on another. With glibc's malloc, that is a quarter
# of the cost of reading a topic. A sanitizer needs its own allocator.
if(NOT EP_SANITIZE AND NOT EP_SANITIZE_THREADS)
  find_library(MIMALLOC mimalloc REQUIRED)
  foreach(tool ep-source ep-run)
    target_sources(${tool} PRIVATE mimalloc_options.cpp)
    target_link_libraries(${tool} PRIVATE ${MIMALLOC})
  endforeach()
endif()
