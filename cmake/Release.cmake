# Sets IPTNG_RELEASE to libipt-ng's own release, which include/iptng/version.h defines.
# PROJECT_VERSION is the version of the libipt interface.

set(version_header ${PROJECT_SOURCE_DIR}/include/iptng/version.h)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${version_header})
file(STRINGS ${version_header} IPTNG_RELEASE REGEX "^#define IPTNG_VERSION_(MAJOR|MINOR|PATCH) ")
list(TRANSFORM IPTNG_RELEASE REPLACE "^.* " "")
list(JOIN IPTNG_RELEASE . IPTNG_RELEASE)
if(NOT IPTNG_RELEASE MATCHES "^[0-9]+\\.[0-9]+\\.[0-9]+$")
  message(FATAL_ERROR "${version_header} does not define the three numbers of the release.")
endif()
