iptng_test(stored SOURCES stored.cpp)
target_compile_definitions(stored_test PRIVATE
  IPTNG_TOOLS_DIR="$<TARGET_FILE_DIR:iptng>" IPTNG_STORED_DIR="${CMAKE_CURRENT_SOURCE_DIR}")
add_dependencies(stored_test iptng)
