file(GLOB sources CONFIGURE_DEPENDS *.c)
list(FILTER sources EXCLUDE REGEX "/worker_main\\.c$")

add_library(loader_engine OBJECT ${sources})
target_link_libraries(loader_engine PUBLIC loader_source loader_image loader_device
  ${CMAKE_DL_LIBS})

add_library(loaderlab SHARED)
target_link_libraries(loaderlab PRIVATE loader_engine)
target_include_directories(loaderlab PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
# nodelete: a thread that is stuck in storage may outlive its loader, and needs its code.
target_link_options(loaderlab PRIVATE LINKER:--no-undefined LINKER:-z,nodelete LINKER:--as-needed
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/loaderlab.map)
set_target_properties(loaderlab PROPERTIES
  VERSION ${PROJECT_VERSION} SOVERSION 0 # the ABI's, which only grows
  LIBRARY_OUTPUT_DIRECTORY ${LOADERLAB_LIB_DIR}
  LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/loaderlab.map)

add_executable(loaderlab_worker worker_main.c)
target_link_libraries(loaderlab_worker PRIVATE loader_engine)
target_link_options(loaderlab_worker PRIVATE LINKER:--as-needed)
set_target_properties(loaderlab_worker PROPERTIES
  OUTPUT_NAME loaderlab-worker RUNTIME_OUTPUT_DIRECTORY ${LOADERLAB_LIBEXEC_DIR})
add_dependencies(loaderlab loaderlab_worker)

loaderlab_unit_tests(loader loaderlab base PkgConfig::JPEG Threads::Threads)
loaderlab_fuzz_target(state loader_common SOURCES state.c order.c)
loaderlab_test_program(fail_allocations loaderlab base ${CMAKE_DL_LIBS})
if(BUILD_TESTING)
  target_sources(fail_allocations PRIVATE tests/failing_allocator.c)
  # Its malloc is called before a sanitizer has started.
  set_source_files_properties(tests/failing_allocator.c PROPERTIES COMPILE_OPTIONS -fno-sanitize=all)
  target_sources(loader_test_order PRIVATE order.c)
  target_sources(loader_test_order_properties PRIVATE order.c)
  target_sources(loader_test_ring_properties PRIVATE ring.c segment.c events.c)
  target_link_libraries(loader_test_ring_properties PRIVATE loader_common)
  set_target_properties(loader_test_recovery PROPERTIES ENABLE_EXPORTS ON)
  add_dependencies(loader_test_device cuda_stand_in)
  set_tests_properties(loader_test_device PROPERTIES
    ENVIRONMENT "LD_LIBRARY_PATH=${LOADERLAB_LIB_DIR}/loaderlab/cuda-model;LOADERLAB_CUDA_STRICT=1")
endif()
