# `cpack` makes a tarball and a .deb of everything that was built.

set(CPACK_GENERATOR TGZ DEB)
set(CPACK_PACKAGE_NAME libipt-ng)
set(CPACK_PACKAGE_CONTACT "The libipt-ng authors")
set(CPACK_PACKAGE_DESCRIPTION
  "A drop-in replacement for libipt, with its sideband library, tools and manual.")
set(CPACK_PACKAGE_FILE_NAME libipt-ng-${PROJECT_VERSION}-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_RESOURCE_FILE_LICENSE ${PROJECT_SOURCE_DIR}/LICENSE)
set(CPACK_STRIP_FILES ON)

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY ">=")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "valgrind, yasm")
# With a version, because packages such as gdb depend on a least one.
set(CPACK_DEBIAN_PACKAGE_PROVIDES "libipt2 (= ${PROJECT_VERSION}), libipt-dev (= ${PROJECT_VERSION})")
set(CPACK_DEBIAN_PACKAGE_REPLACES "libipt2, libipt-dev")
set(CPACK_DEBIAN_PACKAGE_CONFLICTS "libipt2, libipt-dev")

include(CPack)
