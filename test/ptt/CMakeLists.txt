file(GLOB cases CONFIGURE_DEPENDS *.ptt)
if(NOT IPTNG_BUILD_SIDEBAND)
  list(FILTER cases EXCLUDE REGEX "/sideband-[^/]*$")
endif()

foreach(case ${cases})
  get_filename_component(name ${case} NAME_WLE)
  add_test(NAME "ptt: ${name}"
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run-case $<TARGET_FILE_DIR:pttc> ${case})
endforeach()

# The runner must notice a wrong expectation, and a case that expects nothing.
add_test(NAME "ptt: a wrong case fails"
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check-run-case $<TARGET_FILE_DIR:pttc>)
