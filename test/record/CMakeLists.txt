add_subdirectory(programs)

iptng_test(record SOURCES counts.cpp path_encoder.cpp record.cpp recording.cpp script.cpp
  LINK iptng_record)
add_dependencies(record_test iptng recorded_programs)
target_compile_definitions(record_test PRIVATE
  IPTNG_TOOL="$<TARGET_FILE:iptng>"
  IPTNG_PERF="${IPTNG_PERF}"
  IPTNG_VALGRIND="${IPTNG_VALGRIND}"
  IPTNG_PROGRAM_SOURCES="${CMAKE_CURRENT_SOURCE_DIR}/programs"
  IPTNG_PROGRAMS="${CMAKE_CURRENT_BINARY_DIR}/programs")
if(NOT IPTNG_SANITIZE AND NOT IPTNG_COVERAGE)
  target_compile_definitions(record_test PRIVATE IPTNG_SLOW_TESTS)
endif()
