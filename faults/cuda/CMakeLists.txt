set(model_dir ${LOADERLAB_LIB_DIR}/loaderlab/cuda-model)

# A library with one of NVIDIA's names. It is never unloaded, as it holds the device's state.
function(stand_in_library target name version)
  add_library(${target} SHARED ${ARGN})
  target_link_libraries(${target} PRIVATE base Threads::Threads ${CMAKE_DL_LIBS})
  target_link_options(${target} PRIVATE LINKER:-z,nodelete LINKER:-Bsymbolic)
  set_target_properties(${target} PROPERTIES
    OUTPUT_NAME ${name} SUFFIX .so.${version} LIBRARY_OUTPUT_DIRECTORY ${model_dir})
endfunction()

file(GLOB model_sources CONFIGURE_DEPENDS model/*.c)
stand_in_library(cuda_model_driver cuda 1 ${model_sources})
add_custom_target(cuda_stand_in)

foreach(major 12 13)
  # NVIDIA's symbols have the library's name as their version.
  set(symbols ${CMAKE_CURRENT_BINARY_DIR}/symbols${major}.map)
  file(CONFIGURE OUTPUT ${symbols} CONTENT "libcudart.so.${major} { global: cuda*; local: *; };\n")
  set(target cuda_model_${major})
  stand_in_library(${target} cudart ${major} runtime/runtime.c injection.c)
  target_compile_definitions(${target} PRIVATE RUNTIME_MAJOR=${major})
  target_link_options(${target} PRIVATE LINKER:--version-script=${symbols})
  target_link_libraries(${target} PRIVATE cuda_model_driver)
  set_target_properties(${target} PROPERTIES INSTALL_RPATH $ORIGIN)
  add_dependencies(cuda_stand_in ${target})
endforeach()

file(GLOB interposer_sources CONFIGURE_DEPENDS interposer/*.c)
loaderlab_preload_library(cuda_interposer interpose-cuda
  ${interposer_sources} injection.c ${PROJECT_SOURCE_DIR}/base/agent_link.c)
# In every kind of build: its dlsym must end in a jump.
target_compile_options(cuda_interposer PRIVATE -O2 -foptimize-sibling-calls -fno-profile-arcs)
set(versions ${CMAKE_CURRENT_SOURCE_DIR}/interposer/versions.map)
target_link_options(cuda_interposer PRIVATE LINKER:--version-script=${versions})
set_target_properties(cuda_interposer PROPERTIES LINK_DEPENDS ${versions})

loaderlab_unit_tests(cuda cuda_model_13 cuda_model_driver)
loaderlab_test_program(cuda_conformance ${CMAKE_DL_LIBS})
if(BUILD_TESTING)
  # DT_RPATH, unlike DT_RUNPATH, wins over a real runtime in LD_LIBRARY_PATH.
  target_link_options(cuda_test_strictness PRIVATE LINKER:--disable-new-dtags)
  add_dependencies(cuda_conformance cuda_stand_in)
endif()
