# Builds gpu_report and the core that it needs, with nothing but a C compiler.
cmake_minimum_required(VERSION 3.18)
project(FulmenGpuReport LANGUAGES C)
add_subdirectory(../.. fulmen)
include(report.cmake)
