# The plain tally takes tens of millions of instructions, so it is worth optimising.
add_library(iptng_test_counts STATIC counts.cpp)
target_compile_options(iptng_test_counts PRIVATE -O1)
target_link_libraries(iptng_test_counts PUBLIC ipt fmt::fmt)

iptng_test(bulk SOURCES agreement.cpp counter.cpp LINK iptng_test_counts)

if(IPTNG_BUILD_TOOLS)
  add_executable(check-counts check_counts.cpp)
  target_link_libraries(check-counts PRIVATE iptng_test_counts iptng_tools_common)
  set_target_properties(check-counts PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test)
endif()
