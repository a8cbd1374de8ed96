# `cpack` makes a tarball of everything that was built, and a Debian package of each component.

set(CPACK_GENERATOR TGZ DEB)
set(CPACK_PACKAGE_NAME libipt-ng)
set(CPACK_PACKAGE_CONTACT "The libipt-ng authors <maintainers@libipt-ng.example>"
  CACHE STRING "The maintainer of the packages. Set it if you hand them out.")
set(CPACK_PACKAGE_FILE_NAME libipt-ng-${PROJECT_VERSION}-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_RESOURCE_FILE_LICENSE ${PROJECT_SOURCE_DIR}/LICENSE)
set(CPACK_STRIP_FILES ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
  OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)

set(version ${PROJECT_VERSION}+ng${IPTNG_RELEASE})
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_PACKAGE_VERSION ${version})
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_COMPRESSION_TYPE xz)
set(CPACK_DEBIAN_PACKAGE_SOURCE libipt-ng)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS_PRIVATE_DIRS ${PROJECT_BINARY_DIR}/lib)
set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_LIST_DIR}/DebianPolicy.cmake)
set(CPACK_PROJECT_CONFIG_FILE ${CMAKE_CURRENT_LIST_DIR}/CPackGenerator.cmake)

# iptng_package(COMPONENT NAME SECTION SUMMARY DESCRIPTION)
macro(iptng_package component name section summary description)
  string(TOUPPER CPACK_DEBIAN_${component} prefix)
  set(${prefix}_PACKAGE_NAME ${name})
  set(${prefix}_PACKAGE_SECTION ${section})
  set(${prefix}_DESCRIPTION "${summary}\n${description}")
  # Up to version 2.2.0, libipt-ng was one package with everything.
  if(NOT ${name} STREQUAL libipt-ng)
    set(${prefix}_PACKAGE_BREAKS "libipt-ng (<= 2.2.0)")
    set(${prefix}_PACKAGE_REPLACES "libipt-ng (<= 2.2.0)")
    set(${prefix}_PACKAGE_DEPENDS "libipt-ng (= ${version})")
  endif()
endmacro()

# iptng_library_control(COMPONENT LIBRARY DEPENDENCY SYMBOL_LINE...)
# The files from which dpkg-shlibdeps learns what a program that uses the library depends on.
macro(iptng_library_control component library dependency)
  string(TOUPPER CPACK_DEBIAN_${component} prefix)
  set(folder ${PROJECT_BINARY_DIR}/debian/${component})
  string(JOIN "\n" symbols ${ARGN})
  file(CONFIGURE OUTPUT ${folder}/shlibs CONTENT "${library} 2 ${dependency}\n")
  file(CONFIGURE OUTPUT ${folder}/symbols CONTENT "${library}.so.2 ${dependency} #MINVER#\n${symbols}\n")
  file(CONFIGURE OUTPUT ${folder}/triggers CONTENT "activate-noawait ldconfig\n")
  set(${prefix}_PACKAGE_CONTROL_EXTRA ${folder}/shlibs ${folder}/symbols ${folder}/triggers)
endmacro()

iptng_package(library libipt-ng libs "fast decoder for Intel Processor Trace"
  "A drop-in replacement for libipt2, the library with which GDB and LLDB
decode Intel Processor Trace.")
# With a version, because packages such as gdb depend on a least one.
set(CPACK_DEBIAN_LIBRARY_PACKAGE_PROVIDES "libipt2 (= ${PROJECT_VERSION})")
set(CPACK_DEBIAN_LIBRARY_PACKAGE_REPLACES libipt2)
set(CPACK_DEBIAN_LIBRARY_PACKAGE_CONFLICTS libipt2)
# A program depends on libipt2, in the first version that has the functions that it calls. So it
# stays installed when Debian's library comes back. Only our own functions need libipt-ng.
set(symbols "| libipt-ng #MINVER#")
foreach(function ${IPTNG_FUNCTIONS})
  if(function MATCHES "^iptng_")
    list(APPEND symbols " ${function}@Base ${version} 1")
  elseif(function MATCHES "^pt_evt_|_resync$")
    list(APPEND symbols " ${function}@Base 2.1")
  else()
    list(APPEND symbols " ${function}@Base 2.0")
  endif()
endforeach()
iptng_library_control(library libipt libipt2 ${symbols})

iptng_package(sb libipt-ng-sb libs "sideband library for Intel Processor Trace"
  "libipt-sb follows the processes and mappings of a trace, and reads the
recordings of perf.")
list(TRANSFORM IPTNG_SIDEBAND_FUNCTIONS REPLACE "(.+)" " \\1@Base ${version}" OUTPUT_VARIABLE symbols)
iptng_library_control(sb libipt-sb libipt-ng-sb ${symbols})

iptng_package(dev libipt-ng-dev libdevel "development files of libipt-ng"
  "The headers, static libraries and manual of libipt and libipt-sb, for
decoding Intel Processor Trace. It replaces libipt-dev.")
set(CPACK_DEBIAN_DEV_PACKAGE_PROVIDES "libipt-dev (= ${PROJECT_VERSION})")
set(CPACK_DEBIAN_DEV_PACKAGE_CONFLICTS libipt-dev)
string(APPEND CPACK_DEBIAN_DEV_PACKAGE_REPLACES ", libipt-dev")

iptng_package(tools libipt-ng-tools devel "tools for Intel Processor Trace"
  "iptng turns recordings into call trees, timelines, coverage and profiles.
ptdump, ptxed, ptseg and pttc list and assemble raw traces.")
set(CPACK_DEBIAN_TOOLS_PACKAGE_RECOMMENDS "valgrind, yasm")

if(IPTNG_BUILD_SIDEBAND AND IPTNG_BUILD_SHARED AND NOT IPTNG_SIDEBAND_IS_PRIVATE)
  string(APPEND CPACK_DEBIAN_DEV_PACKAGE_DEPENDS ", libipt-ng-sb (= ${version})")
  string(APPEND CPACK_DEBIAN_TOOLS_PACKAGE_DEPENDS ", libipt-ng-sb (= ${version})")
  set(CPACK_DEBIAN_DEV_PACKAGE_SUGGESTS "libelf-dev, liblzma-dev, libzstd-dev, zlib1g-dev")
endif()

set(CPACK_VERBATIM_VARIABLES ON)
include(CPack)
