iptng_test(perf SOURCES parse.cpp LINK iptng_perf)
