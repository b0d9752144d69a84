find_package(PkgConfig REQUIRED)
pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.c)
if(NOT FULMEN_BUILD_GPU)
  list(FILTER sources EXCLUDE REGEX "^ptx/")
endif()
if(NOT FULMEN_BUILD_GGUF)
  list(FILTER sources EXCLUDE REGEX "^gguf/")
endif()
if(NOT FULMEN_BUILD_LLM)
  list(FILTER sources EXCLUDE REGEX "^llm/")
endif()

add_executable(fulmen_cli ${sources} ${command_os_sources})
set_target_properties(fulmen_cli PROPERTIES
  OUTPUT_NAME fulmen
  RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
target_compile_definitions(fulmen_cli PRIVATE _GNU_SOURCE
  FULMEN_HAS_GPU=$<BOOL:${FULMEN_BUILD_GPU}>
  FULMEN_HAS_GGUF=$<BOOL:${FULMEN_BUILD_GGUF}>
  FULMEN_HAS_LLM=$<BOOL:${FULMEN_BUILD_LLM}>)
target_include_directories(fulmen_cli BEFORE PRIVATE . ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(fulmen_cli PRIVATE fulmen PkgConfig::JANSSON m ${CMAKE_DL_LIBS})
if(FULMEN_BUILD_LLM)
  pkg_check_modules(FOR_MODELS REQUIRED IMPORTED_TARGET libedit libutf8proc libcurl nettle
    libevent libevent_pthreads)
  target_link_libraries(fulmen_cli PRIVATE fulmen_llm PkgConfig::FOR_MODELS -pthread)
  # The server's page, as the bytes of an array.
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS llm/serve/page.html)
  file(READ llm/serve/page.html page HEX)
  string(REGEX REPLACE "(..)" "0x\\1," page "${page}")
  file(CONFIGURE OUTPUT page.inc CONTENT "${page}\n")
  target_include_directories(fulmen_cli PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
endif()

# The man page is made from the command's own help, so the command has to run here.
if(FULMEN_INSTALL AND NOT CMAKE_CROSSCOMPILING)
  set(page ${PROJECT_BINARY_DIR}/fulmen.1)
  set(script ${PROJECT_SOURCE_DIR}/cmake/man_page.cmake)
  set(template ${CMAKE_CURRENT_SOURCE_DIR}/fulmen.1.in)
  add_custom_command(OUTPUT ${page}
    COMMAND ${CMAKE_COMMAND} -Dprogram=$<TARGET_FILE:fulmen_cli> -Dversion=${PROJECT_VERSION}
      -Dtemplate=${template} -Dpage=${page} -P ${script}
    DEPENDS fulmen_cli ${script} ${template} VERBATIM)
  add_custom_target(fulmen_man_page ALL DEPENDS ${page})
endif()
