iptng_test(pttc SOURCES directives.cpp files.cpp)
target_compile_definitions(pttc_test PRIVATE PTTC="$<TARGET_FILE:pttc>")
add_dependencies(pttc_test pttc)
