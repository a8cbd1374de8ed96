foreach(example decode encode fuzz-loop list-packets)
  add_executable(example-${example} ${example}.c)
  target_link_libraries(example-${example} PRIVATE libipt::ipt)
  set_target_properties(example-${example} PROPERTIES
    OUTPUT_NAME ${example}
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/examples)
endforeach()

if(IPTNG_BUILD_SIDEBAND)
  foreach(example perf-branches perf-calls)
    add_executable(example-${example} ${example}.c)
    target_link_libraries(example-${example} PRIVATE libipt::ipt-sb)
    set_target_properties(example-${example} PROPERTIES
      OUTPUT_NAME ${example}
      RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/examples)
  endforeach()
endif()

# scripts/demo compiles it by itself. This target keeps it under the warnings and the lint.
add_library(example-receipts OBJECT receipts.c)
