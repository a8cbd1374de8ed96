foreach(example decode encode fuzz-loop list-packets)
  add_executable(example-${example} ${example}.c)
  target_link_libraries(example-${example} PRIVATE libipt::ipt)
  set_target_properties(example-${example} PROPERTIES
    OUTPUT_NAME ${example}
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/examples)
endforeach()

if(IPTNG_BUILD_SIDEBAND)
  add_executable(example-perf-branches perf-branches.c)
  target_link_libraries(example-perf-branches PRIVATE libipt::ipt-sb)
  set_target_properties(example-perf-branches PROPERTIES
    OUTPUT_NAME perf-branches
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/examples)
endif()

# scripts/demo compiles it by itself. This target keeps it under the warnings and the lint.
add_library(example-word-count OBJECT word-count.c)
