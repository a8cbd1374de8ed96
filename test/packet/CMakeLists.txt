iptng_test(packet SOURCES codec.cpp psb_search.cpp LINK iptng_packet)
