iptng_test(x86 SOURCES instruction.cpp LINK iptng_x86 Zydis::Zydis)
