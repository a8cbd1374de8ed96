iptng_test(image SOURCES image.cpp section_cache.cpp LINK iptng_image)
