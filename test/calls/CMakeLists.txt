# Valgrind cannot run a program that has sanitizers.
add_executable(hard-cases hard-cases.cpp)
set_target_properties(hard-cases PROPERTIES
  COMPILE_OPTIONS "-O2;-U_FORTIFY_SOURCE" LINK_OPTIONS "LINKER:-z,lazy;-static-libstdc++"
  RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(hard-cases PRIVATE Threads::Threads)

iptng_test(calls SOURCES call_stack.cpp commands.cpp LINK iptng_call_stacks)
add_dependencies(calls_test iptng hard-cases)
target_compile_definitions(calls_test PRIVATE
  IPTNG_TOOLS_DIR="$<TARGET_FILE_DIR:iptng>" IPTNG_HARD_CASES="$<TARGET_FILE:hard-cases>")
