find_program(LOWDOWN lowdown)
if(NOT LOWDOWN)
  message(WARNING "lowdown is missing, so the man pages are not built")
  return()
endif()

file(GLOB sources CONFIGURE_DEPENDS *.md)
foreach(source IN LISTS sources)
  cmake_path(GET source STEM LAST_ONLY name)
  string(REGEX MATCH "[0-9]$" section ${name})
  set(page ${CMAKE_CURRENT_BINARY_DIR}/man${section}/${name})
  file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/man${section})
  # Without the two long flags, --x becomes a dash and A_B_C loses its underscores.
  add_custom_command(OUTPUT ${page} DEPENDS ${source} VERBATIM
                     COMMAND ${LOWDOWN} -s -Tman --out-no-smarty --parse-no-intraemph
                             -M "source=ep ${PROJECT_VERSION}" -o ${page} ${source})
  install(FILES ${page} DESTINATION ${CMAKE_INSTALL_MANDIR}/man${section})
  list(APPEND pages ${page})
endforeach()
add_custom_target(manual ALL DEPENDS ${pages})
