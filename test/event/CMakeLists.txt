iptng_test(event SOURCES events.cpp queries.cpp)
