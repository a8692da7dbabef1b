file(GLOB preload_sources CONFIGURE_DEPENDS preload/*.c)
loaderlab_preload_library(rescue_preload rescue ${preload_sources} protocol.c)

file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(rescue STATIC ${sources})
target_link_libraries(rescue PUBLIC base)
add_dependencies(rescue rescue_preload)

loaderlab_test_program(posix_objects PkgConfig::CMOCKA Threads::Threads)
loaderlab_unit_tests(rescue rescue)
if(BUILD_TESTING)
  target_sources(rescue_test_races PRIVATE preload/shortcut.c preload/umask.c)
  target_link_options(rescue_test_races PRIVATE LINKER:--wrap=fchmod,--wrap=store_put)
endif()
