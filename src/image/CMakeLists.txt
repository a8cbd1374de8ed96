iptng_module(image
  SOURCES file_bytes.cpp image.cpp section.cpp section_cache.cpp stable_bytes.cpp)
target_link_libraries(iptng_image PUBLIC Threads::Threads)
