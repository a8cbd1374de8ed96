iptng_build_in_batches()

file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})

# Tests give the tools little to do, and optimising checked code doubles the time to build it.
if(IPTNG_SANITIZE)
  add_compile_options(-O0)
endif()

# iptng_tool(NAME SOURCES file... [LINK target...])
# Declares and installs the program NAME. All but its main.cpp is in SOURCES.
function(iptng_tool name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LINK")
  add_executable(${name} main.cpp ${arg_SOURCES})
  target_link_libraries(${name} PRIVATE ${arg_LINK} iptng_tools_common)
  set_target_properties(${name} PROPERTIES INSTALL_RPATH $ORIGIN/${bin_to_lib})
  if(IPTNG_INSTALL)
    install(TARGETS ${name} COMPONENT tools)
  endif()
endfunction()

add_subdirectory(common)
foreach(tool ${IPTNG_CLASSIC_TOOLS})
  add_subdirectory(${tool})
endforeach()
if(IPTNG_BUILD_TOOLS)
  add_subdirectory(iptng)
endif()
