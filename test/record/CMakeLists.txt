add_subdirectory(programs)

iptng_test(record SOURCES annotate.cpp bundles.cpp counts.cpp diff.cpp languages.cpp latency.cpp
  listings.cpp names.cpp output.cpp path_encoder.cpp profiles.cpp programs.cpp record.cpp recording.cpp script.cpp
  LINK iptng_recorder)
add_dependencies(record_test iptng ptdump ptxed recorded_programs)
target_compile_definitions(record_test PRIVATE
  IPTNG_TOOL="$<TARGET_FILE:iptng>"
  IPTNG_DOCS="${PROJECT_SOURCE_DIR}/docs"
  IPTNG_PERF="${IPTNG_PERF}"
  IPTNG_VALGRIND="${IPTNG_VALGRIND}"
  IPTNG_PROGRAM_SOURCES="${CMAKE_CURRENT_SOURCE_DIR}/programs"
  IPTNG_PROGRAMS="${CMAKE_CURRENT_BINARY_DIR}/programs")
if(NOT IPTNG_SANITIZE AND NOT IPTNG_COVERAGE)
  find_program(IPTNG_LLDB NAMES lldb-22 lldb REQUIRED)
  target_compile_definitions(record_test PRIVATE IPTNG_SLOW_TESTS IPTNG_LLDB="${IPTNG_LLDB}")
endif()
