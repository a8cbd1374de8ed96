iptng_test(tools
  SOURCES command_line.cpp faults.cpp iptng_counts.cpp iptng_machines.cpp iptng_script.cpp
    iptng_selection.cpp ptdump.cpp ptxed.cpp
  LINK LibLZMA::LibLZMA)
target_compile_definitions(tools_test PRIVATE IPTNG_TOOLS_DIR="$<TARGET_FILE_DIR:ptdump>")
add_dependencies(tools_test iptng ptdump ptseg ptxed)

# A sanitizer's shadow memory does not fit under a cap on the address space.
if(NOT IPTNG_SANITIZE)
  target_sources(tools_test PRIVATE limits.cpp)
endif()

add_subdirectory(pttc)
