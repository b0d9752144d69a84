if(TARGET test_api_stack)
  target_compile_definitions(test_api_stack PRIVATE
    $<$<BOOL:${FULMEN_PROBES_STACK}>:PROBES_STACK> $<$<BOOL:${CMAKE_CROSSCOMPILING_EMULATOR}>:EMULATED>)
endif()
