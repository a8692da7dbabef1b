file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(loader_source STATIC ${sources})
target_link_libraries(loader_source PUBLIC loader_common PRIVATE PkgConfig::ZLIB m)

loaderlab_test_program(list_samples loader_source PkgConfig::ZLIB)
