iptng_module(disassembly SOURCES disassembler.cpp)
target_link_libraries(iptng_disassembly PUBLIC Zydis::Zydis PRIVATE fmt::fmt)
