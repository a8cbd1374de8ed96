add_executable(bench-decoders counting.cpp decoders.cpp workload.cpp)
target_link_libraries(bench-decoders PRIVATE iptng_tools_common CLI11::CLI11 ${CMAKE_DL_LIBS})
target_compile_definitions(bench-decoders PRIVATE IPTNG_LIBRARY="$<TARGET_SONAME_FILE:ipt>")

add_executable(bench-trace-buffer trace_buffer.cpp)
target_link_libraries(bench-trace-buffer PRIVATE ipt fmt::fmt CLI11::CLI11 Threads::Threads)

add_executable(bench-record record.cpp)
target_link_libraries(bench-record PRIVATE iptng_recorder fmt::fmt)
target_compile_definitions(bench-record PRIVATE IPTNG_TOOL="$<TARGET_FILE:iptng>")
add_dependencies(bench-record iptng)

add_executable(bench-scale scale.cpp scale_clients.cpp scale_subject.cpp)
target_link_libraries(bench-scale PRIVATE iptng_recorder iptng_tools_common ipt-sb)
