# find_package(racetype) defines:
#
#   racetype_check(TARGET [WARN] [STRICT] [INFER] [OPTIONS wrap-option...])
#       compiles and links TARGET through `racetype wrap`
#   racetype::annotations
#       the headers alone, for a target that includes them and is not checked
#   racetype::racetype
#       the command
#
# Launchers are used rather than compiler options, so that links are checked too, the plugin fits
# the compiler, and compile_commands.json stays usable by tools built on Clang.

if(CMAKE_VERSION VERSION_LESS 3.21)
  set(racetype_FOUND FALSE)
  set(racetype_NOT_FOUND_MESSAGE "racetype needs CMake 3.21 or later, for linker launchers")
  return()
endif()

if(NOT TARGET racetype::racetype)
  get_filename_component(_racetype_prefix "${CMAKE_CURRENT_LIST_DIR}" REALPATH)
  get_filename_component(_racetype_prefix "${_racetype_prefix}/../../.." ABSOLUTE)
  add_executable(racetype::racetype IMPORTED)
  set_property(TARGET racetype::racetype PROPERTY
    IMPORTED_LOCATION "${_racetype_prefix}/bin/racetype")
  add_library(racetype::annotations INTERFACE IMPORTED)
  set_property(TARGET racetype::annotations PROPERTY
    INTERFACE_INCLUDE_DIRECTORIES "${_racetype_prefix}/include")
  unset(_racetype_prefix)
endif()

function(racetype_check target)
  cmake_parse_arguments(PARSE_ARGV 1 asked "WARN;STRICT;INFER" "" "OPTIONS")
  if(asked_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "racetype_check: unknown arguments: ${asked_UNPARSED_ARGUMENTS}")
  endif()

  get_target_property(headers racetype::annotations INTERFACE_INCLUDE_DIRECTORIES)
  target_include_directories(${target} SYSTEM PUBLIC "$<BUILD_INTERFACE:${headers}>")
  if(NOT CMAKE_C_COMPILER_ID STREQUAL "GNU")
    message(WARNING "racetype does not check ${target}: the C compiler is not GCC")
    return()
  endif()

  get_target_property(wrap racetype::racetype IMPORTED_LOCATION)
  list(APPEND wrap wrap ${asked_OPTIONS})
  foreach(mode WARN STRICT INFER)
    if(asked_${mode})
      string(TOLOWER "--${mode}" option)
      list(APPEND wrap ${option})
    endif()
  endforeach()

  set(launchers C_COMPILER_LAUNCHER C_LINKER_LAUNCHER)
  if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
    list(APPEND launchers CXX_LINKER_LAUNCHER)
  endif()
  foreach(launcher IN LISTS launchers)
    # One that is there already, such as ccache, runs inside ours and so sees the plugin.
    get_property(inner TARGET ${target} PROPERTY ${launcher})
    set_property(TARGET ${target} PROPERTY ${launcher} ${wrap} ${inner})
  endforeach()
endfunction()
