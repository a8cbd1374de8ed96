include(CMakePackageConfigHelpers)

install(TARGETS ipt ipt_static EXPORT libipt)
install(FILES ${PROJECT_BINARY_DIR}/libipt.a TYPE LIB)
install(DIRECTORY include/ TYPE INCLUDE PATTERN libipt-sb.h EXCLUDE)
install(FILES LICENSE TYPE DOC)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/libipt)
install(EXPORT libipt NAMESPACE libipt:: FILE libipt-config.cmake DESTINATION ${package_dir})
write_basic_package_version_file(libipt-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/libipt-config-version.cmake DESTINATION ${package_dir})

# Paths are relative to the .pc file, so that `cmake --install --prefix` and moving the tree work.
file(RELATIVE_PATH pc_to_include ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/libipt.pc.in libipt.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/libipt.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
