add_executable(bench-decoders decoders.cpp workload.cpp)
target_link_libraries(bench-decoders PRIVATE iptng_tools_common CLI11::CLI11 ${CMAKE_DL_LIBS})
target_compile_definitions(bench-decoders PRIVATE IPTNG_LIBRARY="$<TARGET_SONAME_FILE:ipt>")
