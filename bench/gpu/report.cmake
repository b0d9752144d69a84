# The program behind `make test-gpu` and `make bench-gpu`. It reaches the core's hidden symbols.
file(GLOB report_sources CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/*.c)
add_executable(gpu_report ${report_sources} $<TARGET_OBJECTS:fulmen_objects>)
target_include_directories(gpu_report PRIVATE ${Fulmen_SOURCE_DIR}/include ${Fulmen_SOURCE_DIR}/src)
target_compile_definitions(gpu_report PRIVATE _GNU_SOURCE)
target_compile_options(gpu_report PRIVATE -O2)
target_link_libraries(gpu_report PRIVATE m ${CMAKE_DL_LIBS} -pthread)
