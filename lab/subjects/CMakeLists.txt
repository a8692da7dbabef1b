file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(subjects STATIC ${sources})
target_link_libraries(subjects PUBLIC base PkgConfig::JANSSON)
