# The extension module. The tests' build also lays the whole package out, as python/fulmen/.

find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module NumPy)

file(GLOB sources CONFIGURE_DEPENDS src/*.c)
Python_add_library(fulmen_python MODULE WITH_SOABI ${sources})

# It also holds the BLAS, under the standard names and under those in PyPI's wheels: scipy_dgemm_ for
# SciPy, scipy_dgemm_64_ for NumPy 2, and dgemm_64_ for NumPy 1.
target_sources(fulmen_python PRIVATE
  $<FILTER:$<TARGET_OBJECTS:fulmen_blas_objects>,EXCLUDE,/summary[.]c>)
file(GLOB symbols CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/blas/symbols/*.c)
set(scipy_names BLAS_PREFIX=scipy_)
set(numpy2_names BLAS_PREFIX=scipy_ BLAS_SUFFIX=64_)
set(numpy1_names BLAS_SUFFIX=64_)
foreach(names scipy_names numpy2_names numpy1_names)
  add_library(fulmen_${names} OBJECT ${symbols})
  fulmen_compile_as_library(fulmen_${names})
  target_compile_definitions(fulmen_${names} PRIVATE ${${names}})
  target_compile_options(fulmen_${names} PRIVATE -fno-tree-slp-vectorize)
  target_sources(fulmen_python PRIVATE $<TARGET_OBJECTS:fulmen_${names}>)
endforeach()

target_link_libraries(fulmen_python PRIVATE fulmen_static Python::NumPy)
fulmen_limit_exports(fulmen_python python)
set_target_properties(fulmen_python PROPERTIES
  OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY fulmen C_VISIBILITY_PRESET hidden)

if(SKBUILD)
  install(TARGETS fulmen_python DESTINATION fulmen COMPONENT python)
else()
  file(GLOB modules CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} fulmen/*.py* fulmen/py.typed)
  foreach(module IN LISTS modules)
    configure_file(${module} ${module} COPYONLY)
  endforeach()
endif()

# fulmen.llm loads this with ctypes. It has its own copy of the engine, so that the rest of the
# package needs none of the libraries for text.
if(FULMEN_BUILD_LLM)
  add_library(fulmen_python_llm MODULE $<TARGET_OBJECTS:fulmen_llm_objects> $<TARGET_OBJECTS:fulmen_objects>)
  target_link_libraries(fulmen_python_llm PRIVATE PkgConfig::FOR_TEXT ${os_libraries})
  fulmen_limit_exports(fulmen_python_llm apart)
  set_target_properties(fulmen_python_llm PROPERTIES
    PREFIX "" OUTPUT_NAME _llm LIBRARY_OUTPUT_DIRECTORY fulmen)
  add_dependencies(fulmen_python fulmen_python_llm)
  if(SKBUILD)
    install(TARGETS fulmen_python_llm DESTINATION fulmen COMPONENT python)
  endif()
endif()
