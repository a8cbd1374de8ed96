# CPack runs this on the files that it is about to pack. It adds what Debian's policy asks of every
# package, a copyright file and a changelog, and compresses the man pages.

if(NOT CPACK_GENERATOR STREQUAL DEB)
  return()
endif()

string(TIMESTAMP date "%a, %d %b %Y %H:%M:%S +0000" UTC)
foreach(component ${CPACK_COMPONENTS_ALL})
  string(TOUPPER CPACK_DEBIAN_${component}_PACKAGE_NAME name)
  set(share ${CPACK_TEMPORARY_DIRECTORY}/${component}/usr/share)
  set(doc ${share}/doc/${${name}})
  configure_file(${CPACK_RESOURCE_FILE_LICENSE} ${doc}/copyright COPYONLY NO_SOURCE_PERMISSIONS)
  file(WRITE ${doc}/changelog "libipt-ng (${CPACK_DEBIAN_PACKAGE_VERSION}) unstable; urgency=medium

  * Built from the sources of this version.

 -- ${CPACK_PACKAGE_CONTACT}  ${date}
")
  if(EXISTS ${share}/../libexec/iptng)
    file(WRITE ${share}/lintian/overrides/${${name}} "# A Valgrind tool holds Valgrind's core, and no C library.
${${name}}: statically-linked-binary [usr/libexec/iptng/*]
")
    file(APPEND ${doc}/copyright "
/usr/libexec/iptng/iptng-amd64-linux is linked with Valgrind's core, and so is
under the GNU General Public License: see /usr/share/common-licenses/GPL-2.
")
  endif()
  set(texts ${doc}/changelog)
  file(GLOB_RECURSE pages ${share}/man/*)
  foreach(page ${pages})
    if(IS_SYMLINK ${page})
      file(READ_SYMLINK ${page} original)
      file(REMOVE ${page})
      file(CREATE_LINK ${original}.gz ${page}.gz SYMBOLIC)
    else()
      list(APPEND texts ${page})
    endif()
  endforeach()
  execute_process(COMMAND gzip -9n ${texts} COMMAND_ERROR_IS_FATAL ANY)
  execute_process(COMMAND chmod -R u=rwX,go=rX ${share} COMMAND_ERROR_IS_FATAL ANY)
endforeach()
