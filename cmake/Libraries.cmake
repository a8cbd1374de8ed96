# Declares libipt and libipt-sb, each as a shared and as a static library.
#
# A C compiler or rustc links a static library without the C++ runtime. So where it can, the archive
# holds one object, in which our code is linked with the parts of the runtime that it needs, and only
# the public functions are left global. A C++ program then has two runtimes that cannot clash. They
# share the unwinder, so an exception from a callback still passes through.

set(iptng_runtime ${CMAKE_CXX_IMPLICIT_LINK_LIBRARIES})
list(FILTER iptng_runtime INCLUDE REGEX "^(stdc\\+\\+|c\\+\\+|m|pthread)$")
list(REMOVE_DUPLICATES iptng_runtime)

string(TOUPPER "${CMAKE_BUILD_TYPE}" build_type)
separate_arguments(iptng_driver_flags NATIVE_COMMAND
  "${CMAKE_CXX_COMPILER_ARG1} ${CMAKE_CXX_FLAGS} ${CMAKE_CXX_FLAGS_${build_type}}")
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  list(APPEND iptng_driver_flags -flinker-output=nolto-rel)  # Machine code, even under -flto.
elseif(CMAKE_CXX_COMPILER_TARGET)
  list(APPEND iptng_driver_flags --target=${CMAKE_CXX_COMPILER_TARGET})
endif()
if(CMAKE_SYSROOT)
  list(APPEND iptng_driver_flags --sysroot=${CMAKE_SYSROOT})
endif()

# Instrumented code needs the program's own runtime.
set(iptng_runtime_archive "")
if(CMAKE_EXECUTABLE_FORMAT STREQUAL ELF AND stdc++ IN_LIST iptng_runtime AND NOT IPTNG_SANITIZE
   AND NOT IPTNG_COVERAGE AND NOT iptng_driver_flags MATCHES "-fsanitize|--coverage")
  execute_process(COMMAND ${CMAKE_CXX_COMPILER} ${iptng_driver_flags} -print-file-name=libstdc++.a
    OUTPUT_VARIABLE iptng_runtime_archive OUTPUT_STRIP_TRAILING_WHITESPACE)
  if(NOT IS_ABSOLUTE "${iptng_runtime_archive}")
    message(WARNING "There is no libstdc++.a, so C programs need -lstdc++ with the static libraries.")
    set(iptng_runtime_archive "")
  endif()
endif()

# What pkg-config adds for a static link.
set(IPTNG_STATIC_FLAGS ${CMAKE_THREAD_LIBS_INIT})
if(NOT iptng_runtime_archive)
  list(TRANSFORM iptng_runtime PREPEND -l OUTPUT_VARIABLE IPTNG_STATIC_FLAGS)
  list(JOIN IPTNG_STATIC_FLAGS " " IPTNG_STATIC_FLAGS)
endif()

# iptng_objects_of(VARIABLE TARGET...)
# The objects of these targets, and of all the modules that they use.
function(iptng_objects_of variable)
  set(targets "")
  set(waiting ${ARGN})
  while(waiting)
    list(POP_FRONT waiting target)
    if(target MATCHES "^iptng_" AND NOT target IN_LIST targets)
      list(APPEND targets ${target})
      get_target_property(used ${target} LINK_LIBRARIES)
      if(used)
        list(APPEND waiting ${used})
      endif()
    endif()
  endwhile()
  list(TRANSFORM targets REPLACE "(.+)" "$<TARGET_OBJECTS:\\1>")
  set(${variable} ${targets} PARENT_SCOPE)
endfunction()

function(iptng_shared_library target name objects functions)
  add_library(${target} SHARED ${objects})
  set_target_properties(${target} PROPERTIES
    PREFIX lib IMPORT_PREFIX lib VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
  target_link_libraries(${target} PRIVATE Threads::Threads)
  if(WIN32)
    list(JOIN functions "\n" lines)
    file(CONFIGURE OUTPUT ${name}.def CONTENT "EXPORTS\n${lines}\n")
    target_sources(${target} PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/${name}.def)
    # So that the DLL needs none of MinGW's beside it.
    target_link_options(${target} PRIVATE $<$<BOOL:${MINGW}>:-static>)
  elseif(APPLE)
    target_link_options(${target} PRIVATE "LINKER:-exported_symbol,_pt_*,-exported_symbol,_iptng_*")
  else()
    set(exports ${PROJECT_SOURCE_DIR}/libipt-compat/exports.map)
    target_link_options(${target} PRIVATE LINKER:--version-script=${exports})
    set_target_properties(${target} PROPERTIES LINK_DEPENDS ${exports})
  endif()
endfunction()

function(iptng_static_library target name objects functions)
  if(NOT iptng_runtime_archive)
    add_library(${target} STATIC ${objects})
    target_link_libraries(${target} INTERFACE ${iptng_runtime})
    return()
  endif()

  # --force-group-allocation dissolves the groups of inline functions, which the final link would
  # otherwise swap for the program's. objcopy can make a "unique" symbol local only once it is weak.
  # The other two patterns are optional references of the runtime, which the linker has made strong.
  set(object ${CMAKE_CURRENT_BINARY_DIR}/lib${name}.o)
  list(JOIN functions "\n" lines)
  file(CONFIGURE OUTPUT ${name}.symbols CONTENT "${lines}\n")
  list(TRANSFORM functions PREPEND -Wl,--undefined= OUTPUT_VARIABLE roots)
  add_custom_command(OUTPUT ${object}
    COMMAND ${CMAKE_CXX_COMPILER} ${iptng_driver_flags} -r -nostdlib -o ${object}
      -Wl,--force-group-allocation,--gc-sections ${roots} ${objects} ${iptng_runtime_archive}
    COMMAND ${CMAKE_OBJCOPY} --wildcard --weaken-symbol=_Z* --weaken-symbol=_ITM_*
      --weaken-symbol=__cxa_pure_virtual ${object}
    COMMAND ${CMAKE_OBJCOPY} --keep-global-symbols=${name}.symbols ${object}
    DEPENDS ${objects} ${CMAKE_CURRENT_BINARY_DIR}/${name}.symbols
    COMMENT "Linking lib${name} with its C++ runtime"
    COMMAND_EXPAND_LISTS VERBATIM)
  add_library(${target} STATIC ${object})
  target_link_libraries(${target} INTERFACE ${CMAKE_THREAD_LIBS_INIT})
endfunction()

# iptng_library(NAME FROM target... FUNCTIONS name... COMPONENT name)
# Makes libNAME from the objects of those targets, with only these functions public. It is known as:
#
#     NAME, libipt::NAME, libNAME         The shared library; the static one without BUILD_SHARED_LIBS.
#     NAME_static, libipt::NAME_static    The static library.
#
# CMake lets a project change or install only a real target, and `--target` takes no alias either. So
# libNAME is real inside another project, which may be written for Intel's libipt, and NAME otherwise.
# The real names are returned as NAME_default and NAME_archive.
function(iptng_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" COMPONENT "FROM;FUNCTIONS")
  iptng_objects_of(objects ${arg_FROM})
  if(PROJECT_IS_TOP_LEVEL)
    set(default ${name})
    add_custom_target(lib${name} DEPENDS ${name})
  else()
    set(default lib${name})
  endif()

  set(archive ${default})
  if(IPTNG_BUILD_SHARED)
    set(archive ${name}_static)
    iptng_shared_library(${default} ${name} "${objects}" "${arg_FUNCTIONS}")
  endif()
  iptng_static_library(${archive} ${name} "${objects}" "${arg_FUNCTIONS}")
  set_target_properties(${archive} PROPERTIES
    PREFIX lib ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib EXPORT_NAME ${name}_static)
  set_target_properties(${default} PROPERTIES EXPORT_NAME ${name})
  set_target_properties(${default} ${archive} PROPERTIES OUTPUT_NAME ${name} LINKER_LANGUAGE CXX)
  if(IPTNG_BUILD_SHARED AND MSVC)
    set_target_properties(${archive} PROPERTIES OUTPUT_NAME ${name}-static)  # Beside the import library.
  endif()
  if(IPTNG_BUILD_SHARED AND NOT IPTNG_INSTALL)
    set_target_properties(${archive} PROPERTIES EXCLUDE_FROM_ALL ON)
  endif()

  set(targets ${default} ${archive})
  list(REMOVE_DUPLICATES targets)
  foreach(target ${targets})
    target_include_directories(${target} INTERFACE
      $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
    add_dependencies(${target} ${arg_FROM})
  endforeach()
  if(NOT IPTNG_BUILD_SHARED)
    add_library(${name}_static INTERFACE)
    target_link_libraries(${name}_static INTERFACE ${default})
    list(APPEND targets ${name}_static)
  endif()
  if(NOT TARGET ${name})
    add_library(${name} ALIAS ${default})
  endif()
  add_library(libipt::${name} ALIAS ${default})
  add_library(libipt::${name}_static ALIAS ${name}_static)

  if(IPTNG_INSTALL)
    install(TARGETS ${targets} EXPORT libipt
      RUNTIME COMPONENT ${arg_COMPONENT}
      LIBRARY COMPONENT ${arg_COMPONENT} NAMELINK_COMPONENT dev
      ARCHIVE COMPONENT dev)
  endif()
  set(${name}_default ${default} PARENT_SCOPE)
  set(${name}_archive ${archive} PARENT_SCOPE)
endfunction()
