# The model of call stacks, which knows nothing of recordings. The rest is part of iptng.
add_library(iptng_call_stacks STATIC call_stack.cpp clock.cpp path_tree.cpp timeline.cpp)
target_link_libraries(iptng_call_stacks PUBLIC iptng_tools_common)
