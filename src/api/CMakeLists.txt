iptng_module(api
  SOURCES bulk.cpp config.cpp image.cpp stream.cpp version.cpp
  USES bulk stream)
if(TARGET iptng_buffer)
  target_sources(iptng_api PRIVATE trace_buffer.cpp)
  target_link_libraries(iptng_api PUBLIC iptng_buffer)
endif()
target_compile_definitions(iptng_api PRIVATE IPTNG_RELEASE="${IPTNG_RELEASE}")

if(IPTNG_BUILD_SIDEBAND)
  iptng_build_in_batches()
  iptng_module(api_perf
    SOURCES cursor.cpp image_code.cpp perf_data.cpp reader.cpp spaces.cpp
    USES replay)
endif()
