file(GLOB pages CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.[1-8].md)

# Each page has a tree of its own, so that a name or a page that is dropped is not installed again.
set(outputs "")
foreach(page ${pages})
  string(REGEX MATCH "^(.+\\.([1-8]))\\.md$" _ ${page})
  set(tree ${CMAKE_CURRENT_BINARY_DIR}/${CMAKE_MATCH_1})
  set(output ${tree}/man${CMAKE_MATCH_2}/${CMAKE_MATCH_1})
  add_custom_command(OUTPUT ${output}
    COMMAND ${CMAKE_COMMAND} -E rm -rf ${tree}
    COMMAND ${CMAKE_COMMAND} -DPANDOC=${IPTNG_PANDOC} -DVERSION=${PROJECT_VERSION}
      -DPAGE=${CMAKE_CURRENT_SOURCE_DIR}/${page} -DTREE=${tree}
      -P ${CMAKE_CURRENT_SOURCE_DIR}/pandoc/BuildPage.cmake
    DEPENDS ${page} pandoc/BuildPage.cmake pandoc/layout.lua pandoc/template.man
    COMMENT "Building man page ${CMAKE_MATCH_1}"
    VERBATIM)
  list(APPEND outputs ${output})
  if(IPTNG_INSTALL)
    set(component dev)
    if(page MATCHES "\\.[15]\\.md$")
      set(component tools)
    endif()
    install(DIRECTORY ${tree}/ TYPE MAN COMPONENT ${component})
  endif()
endforeach()

add_custom_target(iptng_man ALL DEPENDS ${outputs})
