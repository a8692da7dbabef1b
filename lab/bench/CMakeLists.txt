file(GLOB sources CONFIGURE_DEPENDS *.c)
list(FILTER sources EXCLUDE REGEX "/memory_main\\.c$")
add_library(bench STATIC ${sources})
target_link_libraries(bench PUBLIC lab subjects m)

add_executable(bench-memory memory_main.c)
target_link_libraries(bench-memory PRIVATE observe)
set_target_properties(bench-memory PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${LOADERLAB_LIBEXEC_DIR})
add_dependencies(bench bench-memory)

loaderlab_unit_tests(bench bench)
