iptng_test(flow SOURCES agreement.cpp memory.cpp rules.cpp session.cpp supplied_code.cpp LINK iptng_flow)
