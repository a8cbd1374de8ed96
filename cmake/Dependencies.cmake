# What the optional parts need. The library itself needs nothing.

# iptng_needs(OPTION FOUND_VARIABLE DEBIAN_PACKAGE)
# Switches a part off for this configure if something it needs is missing, and names the package.
macro(iptng_needs option found package)
  if(NOT ${found})
    set(advice "Install the package ${package}, or configure with -D${option}=OFF.")
    if(IPTNG_WERROR)
      message(FATAL_ERROR "${option} cannot be met. ${advice}")
    endif()
    message(WARNING "Building without ${option}. ${advice}")
    set(${option} OFF)
  endif()
endmacro()

if(IPTNG_BUILD_TOOLS OR IPTNG_BUILD_TESTS OR IPTNG_BUILD_BENCHMARKS)
  find_package(zydis QUIET NAMES zydis Zydis)
  find_package(fmt QUIET)
  find_package(CLI11 QUIET)
endif()

if(IPTNG_BUILD_TOOLS AND NOT IPTNG_BUILD_SIDEBAND)
  message(STATUS "Building without the tools, which need IPTNG_BUILD_SIDEBAND.")
  set(IPTNG_BUILD_TOOLS OFF)
endif()

if(IPTNG_BUILD_TOOLS)
  find_path(IPTNG_LIBELF_INCLUDE_DIR gelf.h PATH_SUFFIXES libelf)
  find_library(IPTNG_LIBELF elf)
  iptng_needs(IPTNG_BUILD_TOOLS IPTNG_LIBELF_INCLUDE_DIR libelf-dev)
  iptng_needs(IPTNG_BUILD_TOOLS IPTNG_LIBELF libelf-dev)
  iptng_needs(IPTNG_BUILD_TOOLS fmt_FOUND libfmt-dev)
  iptng_needs(IPTNG_BUILD_TOOLS CLI11_FOUND libcli11-dev)
  iptng_needs(IPTNG_BUILD_TOOLS zydis_FOUND libzydis-dev)
endif()

if(IPTNG_BUILD_MAN)
  find_program(IPTNG_PANDOC pandoc)
  iptng_needs(IPTNG_BUILD_MAN IPTNG_PANDOC pandoc)
endif()

if(IPTNG_BUILD_MAN AND IPTNG_BUILD_TESTS)
  find_program(IPTNG_MANDOC mandoc)
  iptng_needs(IPTNG_BUILD_TESTS IPTNG_MANDOC mandoc)
endif()

# pttc needs yasm, and iptng needs valgrind, only when they run. perf checks the recordings.
if(IPTNG_BUILD_TOOLS AND IPTNG_BUILD_TESTS)
  find_program(IPTNG_YASM yasm)
  find_program(IPTNG_VALGRIND valgrind)
  # Ubuntu's /usr/bin/perf is a wrapper that works only for the running kernel.
  file(GLOB ubuntu_perf_folders /usr/lib/linux-tools/*)
  find_program(IPTNG_PERF perf HINTS ${ubuntu_perf_folders})
  iptng_needs(IPTNG_BUILD_TESTS IPTNG_YASM yasm)
  iptng_needs(IPTNG_BUILD_TESTS IPTNG_VALGRIND valgrind)
  iptng_needs(IPTNG_BUILD_TESTS IPTNG_PERF linux-perf)
endif()

if(IPTNG_BUILD_TESTS)
  find_package(Catch2 QUIET)
  iptng_needs(IPTNG_BUILD_TESTS Catch2_FOUND catch2)
  iptng_needs(IPTNG_BUILD_TESTS zydis_FOUND libzydis-dev)
  iptng_needs(IPTNG_BUILD_TESTS fmt_FOUND libfmt-dev)
endif()

if(IPTNG_BUILD_BENCHMARKS)
  iptng_needs(IPTNG_BUILD_BENCHMARKS CLI11_FOUND libcli11-dev)
  iptng_needs(IPTNG_BUILD_BENCHMARKS fmt_FOUND libfmt-dev)
endif()
