# Valgrind cannot run a program that has sanitizers.
add_executable(hard-cases hard-cases.cpp)
set_target_properties(hard-cases PROPERTIES
  COMPILE_OPTIONS "-O2;-U_FORTIFY_SOURCE" LINK_OPTIONS "LINKER:-z,lazy;-static-libstdc++"
  RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(hard-cases PRIVATE Threads::Threads)

add_executable(tasks programs/tasks.c)
set_target_properties(tasks PROPERTIES COMPILE_OPTIONS "-O0;-U_FORTIFY_SOURCE" LINK_OPTIONS "LINKER:-z,now"
  RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

iptng_test(calls SOURCES agreement.cpp call_stack.cpp commands.cpp tasks.cpp
  LINK iptng_analysis iptng_test_replay)
add_dependencies(calls_test iptng hard-cases tasks)
target_compile_definitions(calls_test PRIVATE
  IPTNG_TOOLS_DIR="$<TARGET_FILE_DIR:iptng>" IPTNG_HARD_CASES="$<TARGET_FILE:hard-cases>"
  IPTNG_TASKS="$<TARGET_FILE:tasks>")
