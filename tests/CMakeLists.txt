# Each test_*.c below this folder is one cmocka program, labelled with its folder's name.
# The target tests_LABEL builds the programs that have a label.
include(${PROJECT_SOURCE_DIR}/cmake/cmocka.cmake)

# The libraries as plain archives, through which tests reach the hidden symbols.
add_library(fulmen_internals STATIC $<TARGET_OBJECTS:fulmen_objects>)
target_include_directories(fulmen_internals INTERFACE
  ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(fulmen_internals INTERFACE ${os_libraries})
if(FULMEN_BUILD_LLM)
  add_library(fulmen_llm_internals STATIC $<TARGET_OBJECTS:fulmen_llm_objects>)
  target_link_libraries(fulmen_llm_internals INTERFACE fulmen_internals PkgConfig::FOR_TEXT)
endif()

file(GLOB support_sources CONFIGURE_DEPENDS support/*.c)
fulmen_system_sources(system_sources ${CMAKE_CURRENT_SOURCE_DIR}/support ${os_folders})
add_library(test_support OBJECT ${support_sources} ${system_sources})
target_include_directories(test_support PUBLIC
  ${CMAKE_CURRENT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src)
target_compile_definitions(test_support PUBLIC _GNU_SOURCE)
# The oracle's compensated sums need each operation rounded on its own.
target_compile_options(test_support PUBLIC -ffp-contract=off)
target_link_libraries(test_support PUBLIC test_framework ${test_libraries})

add_library(test_internals OBJECT support/internals/thread_cap.c)
target_link_libraries(test_internals PRIVATE test_support)

# These start no thread, or only repeat another test's use of threads, so ThreadSanitizer has nothing
# to find in them. All others, and so any new test, are also labelled `threads`.
set(single_threaded
  "ptx/.*" ".*/stack" "blas/own_handlers" "api/(ops|quantize|short_ways)" "cuda/(declarations|failures)"
  "guard/(checksum_units|correct_results)" "llm/sampler" "os/(mapping|quota|ranks)" "plan/cost"
  "kernel/(addressing|routes|edges|epilogue|narrow_types|ops|special_values)")
list(JOIN single_threaded "|" single_threaded)

file(GLOB_RECURSE test_sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} test_*.c)
list(JOIN test_folders "|" folders)
list(FILTER test_sources INCLUDE REGEX "^(${folders})/")
list(JOIN tests_left_out "|" left_out)
list(FILTER test_sources EXCLUDE REGEX "^(${left_out})\\.c$")
if(NOT FULMEN_BUILD_LLM)
  list(FILTER test_sources EXCLUDE REGEX "^llm/")
endif()
foreach(source IN LISTS test_sources)
  get_filename_component(label ${source} DIRECTORY)
  string(REGEX REPLACE "test_([^/]*)\\.c$" "\\1" name ${source})
  string(REPLACE "/" "_" target test_${name})

  add_executable(${target} ${source})
  if(label STREQUAL "blas")
    target_link_options(${target} PRIVATE ${keep_unused_libraries}) # some find symbols by name
    target_link_libraries(${target} PRIVATE test_support fulmen_blas fulmen)
  elseif(label STREQUAL "llm")
    target_link_libraries(${target} PRIVATE test_support test_internals fulmen_llm_internals)
  else()
    target_link_libraries(${target} PRIVATE test_support test_internals fulmen_internals)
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
