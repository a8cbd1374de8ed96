add_library(iptng_tools_common STATIC
  cut_files.cpp input_file.cpp options.cpp output.cpp program.cpp trace.cpp values.cpp)
target_include_directories(iptng_tools_common PUBLIC ..)
target_link_libraries(iptng_tools_common PUBLIC ipt fmt::fmt)

if(IPTNG_BUILD_SIDEBAND)
  add_library(iptng_tools_sideband STATIC sideband.cpp sideband_options.cpp)
  target_link_libraries(iptng_tools_sideband PUBLIC iptng_tools_common ipt-sb)
endif()
