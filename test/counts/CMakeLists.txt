iptng_test(counts SOURCES tracefile.cpp LINK iptng_analysis)
