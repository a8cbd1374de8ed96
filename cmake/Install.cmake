# Everything but the libraries, the tools and the man pages, which install themselves. The components
# are the packages: library, sb, dev and tools.
include(CMakePackageConfigHelpers)

set(headers ${IPTNG_HEADERS})
if(IPTNG_BUILD_SIDEBAND AND NOT IPTNG_SIDEBAND_IS_PRIVATE)
  list(APPEND headers ${IPTNG_SIDEBAND_HEADERS})
endif()
list(REMOVE_ITEM headers intel-pt.h)
foreach(header ${headers})
  cmake_path(GET header PARENT_PATH folder)
  install(FILES include/${header} DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/${folder} COMPONENT dev)
endforeach()
install(FILES ${IPTNG_JOINED_HEADER} TYPE INCLUDE COMPONENT dev)
# intel-pt.h does not need its parts, but a program may include one by its name.
install(DIRECTORY include/intel-pt TYPE INCLUDE COMPONENT dev)
install(FILES LICENSE TYPE DOC COMPONENT licence)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/libipt)
install(EXPORT libipt NAMESPACE libipt:: FILE libipt-config.cmake DESTINATION ${package_dir}
  COMPONENT dev)
write_basic_package_version_file(libipt-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/libipt-config-version.cmake DESTINATION ${package_dir}
  COMPONENT dev)

# Paths are relative to the .pc file, so that `cmake --install --prefix` and moving the tree work.
file(RELATIVE_PATH pc_to_include ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/libipt.pc.in libipt.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/libipt.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig
  COMPONENT dev)
