iptng_module(image
  SOURCES image.cpp section.cpp section_cache.cpp stable_bytes.cpp
  USES platform)
target_link_libraries(iptng_image PUBLIC Threads::Threads)
