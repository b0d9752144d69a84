if(TARGET test_os_unload)
  add_dependencies(test_os_unload fulmen)
  target_compile_definitions(test_os_unload PRIVATE SHARED_LIBRARY="$<TARGET_FILE:fulmen>")
endif()

# For bench/ports.py.
add_executable(ports_worker bench/ports_worker.c)
target_compile_definitions(ports_worker PRIVATE _GNU_SOURCE)
target_link_libraries(ports_worker PRIVATE fulmen ${clock_libraries})
set_target_properties(ports_worker PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
