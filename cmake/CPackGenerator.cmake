# CPack reads this once for each kind of package.

# Each Debian package gets the licence as its copyright file, and starts with a summary of its own.
if(CPACK_GENERATOR STREQUAL DEB)
  list(REMOVE_ITEM CPACK_COMPONENTS_ALL licence)
  set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "")
endif()
