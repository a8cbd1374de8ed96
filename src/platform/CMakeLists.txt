# What libipt needs, on each system that it runs on.
set(system posix)
if(WIN32)
  set(system windows)
endif()
iptng_module(platform
  SOURCES file_bytes.cpp pages_${system}.cpp processor.cpp system_file_${system}.cpp)
if(WIN32)
  target_compile_definitions(iptng_platform PRIVATE NOMINMAX= WIN32_LEAN_AND_MEAN)
else()
  target_compile_definitions(iptng_platform PRIVATE _FILE_OFFSET_BITS=64 _TIME_BITS=64)
endif()

# What only the parts above it need. They run on Linux.
if(IPTNG_BUILD_SIDEBAND)
  iptng_module(platform_files SOURCES cores.cpp file.cpp large_pages.cpp)
  target_link_libraries(iptng_platform_files PUBLIC Threads::Threads)
endif()
