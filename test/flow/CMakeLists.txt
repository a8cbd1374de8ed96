iptng_test(flow SOURCES agreement.cpp memory.cpp rules.cpp supplied_code.cpp LINK iptng_flow)
iptng_optimise(agreement.cpp)
