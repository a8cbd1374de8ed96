iptng_test(stream SOURCES properties.cpp rules.cpp)
