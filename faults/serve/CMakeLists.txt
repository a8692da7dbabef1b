# The data server is a program of its own, so that the command does not load HTTP and TLS libraries.
file(GLOB sources CONFIGURE_DEPENDS *.c)
list(FILTER sources EXCLUDE REGEX "/main.c$")
add_library(faults_serve STATIC ${sources})
target_link_libraries(faults_serve PUBLIC faults_common faults_records observe PkgConfig::EVENT
  PkgConfig::CURL PkgConfig::JANSSON PkgConfig::XXHASH PkgConfig::ZLIB)

add_executable(data-server main.c)
target_link_libraries(data-server PRIVATE faults_serve)
set_target_properties(data-server PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${LOADERLAB_LIBEXEC_DIR})
add_dependencies(faults data-server)

loaderlab_test_program(read_all base PkgConfig::ZLIB Threads::Threads)
loaderlab_fuzz_target(request faults_serve)
loaderlab_fuzz_target(reply-head faults_serve)
