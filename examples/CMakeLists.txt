foreach(example decode encode list-packets)
  add_executable(example-${example} ${example}.c)
  target_link_libraries(example-${example} PRIVATE libipt::ipt)
  set_target_properties(example-${example} PROPERTIES
    OUTPUT_NAME ${example}
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/examples)
endforeach()
