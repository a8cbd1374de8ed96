# The checks in .ci/ compile these by themselves. This target keeps them under the warnings and the lint.
add_library(iptng_test_consumers OBJECT fields.c throwing.cpp)
target_link_libraries(iptng_test_consumers PRIVATE ipt)
