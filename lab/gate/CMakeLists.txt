file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(gate STATIC ${sources})
target_link_libraries(gate PUBLIC lab m)

loaderlab_test_program(spike base)
