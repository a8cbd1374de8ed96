add_library(iptng_compat_sideband OBJECT context.cpp pevent.cpp session.cpp)
target_link_libraries(iptng_compat_sideband PRIVATE iptng_sideband iptng_api_perf)
target_compile_definitions(iptng_compat_sideband PRIVATE IPTNG_PEVENT=$<BOOL:${IPTNG_BUILD_PEVENT}>)

if(IPTNG_SIDEBAND_IS_PRIVATE)
  add_library(ipt-sb STATIC $<TARGET_OBJECTS:iptng_compat_sideband>)
  add_library(libipt::ipt-sb ALIAS ipt-sb)
  target_link_libraries(ipt-sb PUBLIC ipt PRIVATE iptng_sideband iptng_api_perf)
  return()
endif()

iptng_library(ipt-sb FROM iptng_compat_sideband FUNCTIONS ${IPTNG_SIDEBAND_FUNCTIONS} COMPONENT sb)
target_link_libraries(${ipt-sb_archive} INTERFACE ${ipt_archive} elf lzma z zstd)
if(IPTNG_BUILD_SHARED)
  set_target_properties(${ipt-sb_default} PROPERTIES INSTALL_RPATH $ORIGIN)
  target_link_libraries(${ipt-sb_default} PUBLIC ipt PRIVATE iptng_sideband iptng_api_perf)
endif()

if(IPTNG_INSTALL)
  configure_file(libipt-sb.pc.in libipt-sb.pc @ONLY)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/libipt-sb.pc
    DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig COMPONENT dev)
endif()
