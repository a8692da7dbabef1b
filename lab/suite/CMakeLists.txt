file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(suite STATIC ${sources})
target_link_libraries(suite PUBLIC base subjects reports PRIVATE lab PkgConfig::XXHASH)
