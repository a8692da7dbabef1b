file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(audit STATIC ${sources})
target_link_libraries(audit PUBLIC base lab reports)
