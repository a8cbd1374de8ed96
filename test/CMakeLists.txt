# Tests are many and run once, so they are not worth optimising. Half of the time that remains goes
# into the headers, so all tests share one precompiled set, for which they need the same -fPIC. With
# that, a unity build would gain little.
add_compile_options(-O0 -fPIC)
set(CMAKE_UNITY_BUILD OFF)

# Tests index their small buffers with 64-bit addresses.
if(CMAKE_SIZEOF_VOID_P EQUAL 4)
  add_compile_options(-Wno-conversion)
endif()

# iptng_optimise(file...)
# The exception, for the files in which the long tests spend their time.
function(iptng_optimise)
  set_source_files_properties(${ARGN} PROPERTIES COMPILE_OPTIONS -O1 SKIP_PRECOMPILE_HEADERS ON)
endfunction()

add_library(iptng_test_support STATIC
  support/blob.cpp support/packets.cpp support/scratch.cpp support/session.cpp
  support/simulation.cpp support/states.cpp support/text.cpp support/trace.cpp)
# Debian has no build of fmt for Windows.
set(fmt_library fmt::fmt-header-only)
if(NOT WIN32)
  set(fmt_library fmt::fmt)
  target_sources(iptng_test_support PRIVATE support/process.cpp)
endif()
target_include_directories(iptng_test_support PUBLIC .)
target_link_libraries(iptng_test_support PUBLIC ipt ${fmt_library} Catch2::Catch2 PRIVATE iptng_event)
target_precompile_headers(iptng_test_support PRIVATE
  support/catch.hpp <fmt/format.h> <filesystem> <fstream> <functional> <map> <random> <thread>)

add_library(iptng_test_counts STATIC support/counts.cpp)
target_include_directories(iptng_test_counts PUBLIC .)
target_link_libraries(iptng_test_counts PUBLIC ipt ${fmt_library})

iptng_optimise(support/blob.cpp support/counts.cpp support/simulation.cpp support/trace.cpp)

if(TARGET Catch2::Catch2WithMain AND NOT WIN32)
  add_library(iptng_test_main ALIAS Catch2::Catch2WithMain)
else()
  file(CONFIGURE OUTPUT main.cpp CONTENT "#define CATCH_CONFIG_MAIN\n#include <catch2/catch.hpp>\n")
  add_library(iptng_test_main STATIC ${CMAKE_CURRENT_BINARY_DIR}/main.cpp)
  target_link_libraries(iptng_test_main PUBLIC Catch2::Catch2)
endif()
if(Catch2_VERSION VERSION_GREATER_EQUAL 3)
  target_compile_definitions(iptng_test_support PUBLIC IPTNG_CATCH2_V3)
endif()

include(Catch)

# iptng_test(NAME SOURCES file... [LINK target...])
# Declares the program NAME_test, and each of its test cases to CTest.
function(iptng_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LINK")
  add_executable(${name}_test ${arg_SOURCES})
  target_link_libraries(${name}_test PRIVATE ${arg_LINK} iptng_test_support iptng_test_main)
  target_precompile_headers(${name}_test REUSE_FROM iptng_test_support)
  if(WIN32)
    # It lies beside the DLL. A process is slow to start under Wine, so one runs all the cases.
    add_test(NAME ${name} COMMAND ${name}_test)
  else()
    set_target_properties(${name}_test PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test)
    catch_discover_tests(${name}_test TEST_PREFIX "${name}: ")
  endif()
endfunction()

add_subdirectory(packet)
add_subdirectory(event)
add_subdirectory(image)
add_subdirectory(flow)
add_subdirectory(stream)
add_subdirectory(bulk)
add_subdirectory(compat)
add_subdirectory(threads)
add_subdirectory(consumers)

# The first needs Zydis. The last replaces operator new and sets limits, neither of which reaches a DLL.
if(NOT WIN32)
  add_subdirectory(x86)
  add_subdirectory(buffer)
  add_subdirectory(faults)
endif()

if(IPTNG_BUILD_SIDEBAND)
  add_subdirectory(perf)
  add_subdirectory(replay)
  add_subdirectory(sideband)
endif()

if(IPTNG_BUILD_TOOLS)
  add_subdirectory(tools)
  add_subdirectory(counts)
  add_subdirectory(stored)
  add_subdirectory(ptt)
  if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
    add_subdirectory(record)
    add_subdirectory(symbols)
    add_subdirectory(calls)
  endif()
endif()

# The pages describe the whole product, so they are checked against a full install.
if(IPTNG_BUILD_MAN AND IPTNG_BUILD_SIDEBAND AND IPTNG_BUILD_TOOLS AND IPTNG_INSTALL)
  add_subdirectory(man)
endif()

if(IPTNG_BUILD_FUZZERS AND IPTNG_BUILD_TOOLS)
  add_subdirectory(fuzz)
endif()
