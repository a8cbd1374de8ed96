# cmake -DPANDOC=program -DVERSION=number -DPAGE=NAME.SECTION.md -DTREE=directory -P BuildPage.cmake
# Writes TREE/manSECTION/NAME.SECTION, and a link to it for each other name in its NAME section.
cmake_minimum_required(VERSION 3.22)

cmake_path(GET PAGE STEM LAST_ONLY file)
string(REGEX MATCH "^(.+)\\.([1-8])$" _ "${file}")
set(title ${CMAKE_MATCH_1})
set(section ${CMAKE_MATCH_2})

file(READ "${PAGE}" text)
string(REGEX REPLACE "[ \r\n]+" " " text "${text}")
if(NOT text MATCHES "# NAME (([A-Za-z0-9_-]+, )*[A-Za-z0-9_-]+) - ")
  message(FATAL_ERROR "${PAGE}: the NAME section must read \"name, name - summary\"")
endif()
string(REPLACE ", " ";" aliases "${CMAKE_MATCH_1}")
list(REMOVE_ITEM aliases ${title})

set(directory "${TREE}/man${section}")
file(MAKE_DIRECTORY "${directory}")
execute_process(
  COMMAND "${PANDOC}" --from=markdown-smart-tex_math_dollars-citations-raw_html-raw_tex --to=man
    --fail-if-warnings --wrap=none
    "--template=${CMAKE_CURRENT_LIST_DIR}/template.man"
    "--lua-filter=${CMAKE_CURRENT_LIST_DIR}/layout.lua"
    --metadata=title:${title} --metadata=section:${section} --metadata=version:${VERSION}
    "--output=${directory}/${file}" "${PAGE}"
  COMMAND_ERROR_IS_FATAL ANY)

foreach(alias ${aliases})
  file(CREATE_LINK ${file} "${directory}/${alias}.${section}" SYMBOLIC)
endforeach()
