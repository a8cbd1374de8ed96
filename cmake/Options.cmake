# Which parts to build. Each has a name of ours, and most also have the name that Intel's libipt
# gives them, so that a project which vendors that one needs no change. Intel's names have no default
# here, and count only if they are set. They then win.

option(IPTNG_BUILD_SIDEBAND "Build libipt-sb" ${PROJECT_IS_TOP_LEVEL})
option(IPTNG_BUILD_TOOLS "Build iptng, ptdump, ptxed, ptseg and pttc" ${PROJECT_IS_TOP_LEVEL})
option(IPTNG_BUILD_RECORDER "Build the Valgrind tool behind iptng record" ON)
option(IPTNG_BUILD_MAN "Build the man pages" ${PROJECT_IS_TOP_LEVEL})
option(IPTNG_BUILD_EXAMPLES "Build the example programs" ${PROJECT_IS_TOP_LEVEL})
option(IPTNG_BUILD_TESTS "Build the tests" OFF)
option(IPTNG_BUILD_BENCHMARKS "Build the benchmarks" OFF)
option(IPTNG_BUILD_FUZZERS "Build the fuzzers, which need Clang, the tests and the tools" OFF)
option(IPTNG_INSTALL "Generate the install rules" ${PROJECT_IS_TOP_LEVEL})
option(IPTNG_WERROR "Treat compiler warnings and missing packages as errors" OFF)
option(IPTNG_COVERAGE "Count the lines that run, for gcov" OFF)
set(IPTNG_SANITIZE "" CACHE STRING "Sanitizers to build with, as for -fsanitize")

# iptng_follow(INTELS_NAME VARIABLE DEFAULT)
# If Intel's name asks for the part, VARIABLE_ASKED_BY has that name.
macro(iptng_follow name variable default)
  set(${variable} ${default})
  if(DEFINED ${name})
    set(${variable} OFF)
    if(${name})
      set(${variable} ON)
      set(${variable}_ASKED_BY ${name})
    endif()
  endif()
endmacro()

# All but libipt itself is for Linux.
if(NOT CMAKE_SYSTEM_NAME STREQUAL Linux)
  foreach(name SIDEBAND PEVENT PTDUMP PTXED PTSEG PTTC)
    if(${name})
      message(FATAL_ERROR "${name} is only for Linux. Configure with -D${name}=OFF.")
    endif()
  endforeach()
  set(IPTNG_BUILD_SIDEBAND OFF)
  set(IPTNG_BUILD_TOOLS OFF)
endif()

iptng_follow(BUILD_SHARED_LIBS IPTNG_BUILD_SHARED ON)
iptng_follow(MAN IPTNG_BUILD_MAN ${IPTNG_BUILD_MAN})

# PEVENT is libipt-sb's decoder for the records of perf, so asking for it asks for libipt-sb.
iptng_follow(PEVENT IPTNG_BUILD_PEVENT ON)
if(PEVENT AND NOT DEFINED SIDEBAND)
  iptng_follow(PEVENT IPTNG_BUILD_SIDEBAND ON)
else()
  iptng_follow(SIDEBAND IPTNG_BUILD_SIDEBAND ${IPTNG_BUILD_SIDEBAND})
endif()

# Dependencies.cmake follows PTDUMP, PTXED, PTSEG and PTTC, once it knows which tools can be built.
# ptdump and ptxed are made with the code of libipt-sb. If that library is off, the code is built all
# the same and linked into them.
set(IPTNG_SIDEBAND_IS_PRIVATE OFF)
if((PTDUMP OR PTXED) AND NOT IPTNG_BUILD_SIDEBAND)
  set(IPTNG_SIDEBAND_IS_PRIVATE ON)
  set(IPTNG_BUILD_SIDEBAND ON)
  set(IPTNG_BUILD_TOOLS OFF)
endif()

if((IPTNG_BUILD_TESTS OR IPTNG_BUILD_BENCHMARKS) AND NOT IPTNG_BUILD_SHARED)
  message(FATAL_ERROR "The tests and the benchmarks need BUILD_SHARED_LIBS.")
endif()
