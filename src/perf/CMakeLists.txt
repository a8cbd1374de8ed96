iptng_module(perf SOURCES parse.cpp)
