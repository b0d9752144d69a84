# Each test_*.c below this folder is one cmocka program, labelled with its folder's name.
# The target tests_LABEL builds the programs that have a label.
find_package(Threads REQUIRED)
find_path(CMOCKA_INCLUDE_DIR cmocka.h REQUIRED)
find_library(CMOCKA_LIBRARY cmocka REQUIRED)

# The libraries as plain archives, through which tests reach the hidden symbols.
add_library(fulmen_internals STATIC $<TARGET_OBJECTS:fulmen_objects>)
target_include_directories(fulmen_internals INTERFACE
  ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(fulmen_internals INTERFACE Threads::Threads m ${CMAKE_DL_LIBS})
if(FULMEN_BUILD_LLM)
  add_library(fulmen_llm_internals STATIC $<TARGET_OBJECTS:fulmen_llm_objects>)
  target_link_libraries(fulmen_llm_internals INTERFACE fulmen_internals PkgConfig::FOR_TEXT)
endif()

file(GLOB support_sources CONFIGURE_DEPENDS support/*.c)
add_library(test_support OBJECT ${support_sources})
target_include_directories(test_support PUBLIC
  ${CMAKE_CURRENT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src)
target_include_directories(test_support SYSTEM PUBLIC ${CMOCKA_INCLUDE_DIR})
target_compile_definitions(test_support PUBLIC _GNU_SOURCE)
# The oracle's compensated sums need each operation rounded on its own.
target_compile_options(test_support PUBLIC -ffp-contract=off)
# support/process.c counts thread starts, and makes them fail on request.
target_link_options(test_support INTERFACE LINKER:--wrap=pthread_create)
target_link_libraries(test_support PUBLIC ${CMOCKA_LIBRARY} Threads::Threads m ${CMAKE_DL_LIBS})

# These start no thread, or only repeat another test's use of threads, so ThreadSanitizer has nothing
# to find in them. All others, and so any new test, are also labelled `threads`.
set(single_threaded
  "ptx/.*" ".*/stack" "api/(ops|quantize|short_ways)" "cuda/(declarations|failures)"
  "guard/(checksum_units|correct_results)" "llm/sampler" "os/(quota|ranks)" "plan/cost"
  "kernel/(addressing|routes|edges|epilogue|narrow_types|ops|special_values)")
list(JOIN single_threaded "|" single_threaded)

file(GLOB_RECURSE test_sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} test_*.c)
if(NOT FULMEN_BUILD_LLM)
  list(FILTER test_sources EXCLUDE REGEX "^llm/")
endif()
foreach(source IN LISTS test_sources)
  get_filename_component(label ${source} DIRECTORY)
  string(REGEX REPLACE "test_([^/]*)\\.c$" "\\1" name ${source})
  string(REPLACE "/" "_" target test_${name})

  add_executable(${target} ${source})
  if(label STREQUAL "blas")
    # Some find their symbols by name, at run time.
    target_link_options(${target} PRIVATE LINKER:--no-as-needed)
    target_link_libraries(${target} PRIVATE test_support fulmen_blas fulmen)
  elseif(label STREQUAL "llm")
    target_link_libraries(${target} PRIVATE test_support fulmen_llm_internals)
  else()
    target_link_libraries(${target} PRIVATE test_support fulmen_internals)
  endif()
  string(REGEX REPLACE "^kernel$" kernels labels ${label})
  if(NOT name MATCHES "^(${single_threaded})$")
    list(APPEND labels threads)
  endif()
  foreach(label IN LISTS labels)
    string(REPLACE "/" "_" group tests_${label})
    if(NOT TARGET ${group})
      add_custom_target(${group})
    endif()
    add_dependencies(${group} ${target})
  endforeach()

  # Naming the target, not its file, makes CTest prepend CMAKE_CROSSCOMPILING_EMULATOR.
  add_test(NAME ${name} COMMAND ${target})
  set_tests_properties(${name} PROPERTIES LABELS "${labels}" TIMEOUT 900)
endforeach()

find_library(NETLIB_BLAS libblas.so.3 PATH_SUFFIXES blas)
target_compile_definitions(test_blas_routines PRIVATE
  NETLIB_BLAS="$<$<BOOL:${NETLIB_BLAS}>:${NETLIB_BLAS}>")
add_dependencies(test_os_unload fulmen)
target_compile_definitions(test_os_unload PRIVATE SHARED_LIBRARY="$<TARGET_FILE:fulmen>")
if(CMAKE_CROSSCOMPILING_EMULATOR)
  target_compile_definitions(test_pool_callers PRIVATE EMULATED)
endif()
