# Each module uses only those before it.
add_subdirectory(packet)
add_subdirectory(x86)
add_subdirectory(image)
add_subdirectory(buffer)
add_subdirectory(event)
add_subdirectory(code)
add_subdirectory(flow)
add_subdirectory(api)

if(IPTNG_BUILD_SIDEBAND)
  add_subdirectory(perf)
  add_subdirectory(sideband)
endif()

if(IPTNG_BUILD_TOOLS)
  add_subdirectory(record)
  add_subdirectory(symbols)
endif()
