iptng_test(flow SOURCES agreement.cpp memory.cpp rules.cpp session.cpp simulation.cpp LINK iptng_flow)
