file(GLOB preload_sources CONFIGURE_DEPENDS preload/*.c)
loaderlab_preload_library(rescue_preload rescue ${preload_sources} protocol.c)
# It must load on musl too, to say that it does nothing there, and musl has no __*_chk functions.
target_compile_options(rescue_preload PRIVATE -U_FORTIFY_SOURCE -Wp,-U_FORTIFY_SOURCE)

file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(rescue STATIC ${sources})
target_link_libraries(rescue PUBLIC base)
add_dependencies(rescue rescue_preload)

loaderlab_test_program(posix_objects PkgConfig::CMOCKA Threads::Threads)
