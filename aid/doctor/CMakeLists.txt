file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(doctor STATIC ${sources})
target_link_libraries(doctor PUBLIC faults)

loaderlab_unit_tests(doctor doctor)
