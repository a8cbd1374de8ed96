iptng_test(bulk SOURCES agreement.cpp counter.cpp LINK iptng_test_counts)

if(IPTNG_BUILD_TOOLS)
  add_executable(check-counts check_counts.cpp)
  target_link_libraries(check-counts PRIVATE iptng_test_counts iptng_tools_common)
  set_target_properties(check-counts PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test)
endif()
