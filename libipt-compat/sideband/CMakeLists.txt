add_library(ipt-sb SHARED context.cpp pevent.cpp session.cpp
  ${PROJECT_SOURCE_DIR}/src/api/perf_data.cpp)
add_library(libipt::ipt-sb ALIAS ipt-sb)

set(exports ${PROJECT_SOURCE_DIR}/libipt-compat/exports.map)
set_target_properties(ipt-sb PROPERTIES
  VERSION ${PROJECT_VERSION}
  SOVERSION ${PROJECT_VERSION_MAJOR}
  INSTALL_RPATH $ORIGIN
  LINK_DEPENDS ${exports})
target_link_options(ipt-sb PRIVATE LINKER:--version-script=${exports})
target_link_libraries(ipt-sb PUBLIC ipt PRIVATE iptng_sideband iptng_perf_data)

if(IPTNG_INSTALL)
  install(TARGETS ipt-sb EXPORT libipt)
  install(FILES ${PROJECT_SOURCE_DIR}/include/libipt-sb.h TYPE INCLUDE)
  configure_file(libipt-sb.pc.in libipt-sb.pc @ONLY)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/libipt-sb.pc
    DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endif()
