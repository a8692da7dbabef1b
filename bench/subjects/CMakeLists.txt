# The programs that `loaderlab bench` measures.
loaderlab_share(bench WITHOUT *.c *.h)

add_executable(bench-reference reference.c stopwatch.c)
target_link_libraries(bench-reference PRIVATE loaderlab base)
add_executable(bench-ceiling ceiling.c stopwatch.c)
target_link_libraries(bench-ceiling PRIVATE loader_ceiling loader_source)
set_target_properties(bench-reference bench-ceiling PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${LOADERLAB_LIBEXEC_DIR})
