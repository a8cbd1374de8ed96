add_library(iptng_compat OBJECT
  base.cpp block.cpp config.cpp event.cpp image.cpp insn.cpp packet.cpp query.cpp)
target_link_libraries(iptng_compat PRIVATE iptng_flow)
target_compile_options(iptng_compat PRIVATE ${iptng_tuning})

set(objects compat api packet x86 image buffer event code flow stream bulk)
list(TRANSFORM objects REPLACE "(.+)" "$<TARGET_OBJECTS:iptng_\\1>")

add_library(ipt SHARED ${objects})
set_target_properties(ipt PROPERTIES
  VERSION ${PROJECT_VERSION}
  SOVERSION ${PROJECT_VERSION_MAJOR}
  LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
target_link_options(ipt PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
target_link_libraries(ipt PRIVATE Threads::Threads)

# The installed libipt.a is a linker script that names this archive and the C++ runtime, so that a
# C compiler can link with plain -lipt -static.
add_library(ipt_static STATIC ${objects})
set_target_properties(ipt_static PROPERTIES OUTPUT_NAME ipt-objects)
set(runtime ${CMAKE_CXX_IMPLICIT_LINK_LIBRARIES})
list(FILTER runtime INCLUDE REGEX "^(stdc\\+\\+|c\\+\\+|m)$")
list(APPEND runtime pthread)
target_link_libraries(ipt_static INTERFACE ${runtime})
list(TRANSFORM runtime PREPEND -l)
list(JOIN runtime " " runtime)
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/libipt.a
  CONTENT "/* GNU ld script */\nGROUP(libipt-objects.a ${runtime})\n")

foreach(library ipt ipt_static)
  set_target_properties(${library} PROPERTIES LINKER_LANGUAGE CXX)
  target_include_directories(${library} INTERFACE
    $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
    $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
  add_library(libipt::${library} ALIAS ${library})
endforeach()

if(IPTNG_BUILD_SIDEBAND)
  add_subdirectory(sideband)
endif()
