# What the agent and the host both speak. It links nothing itself, since the agent is static.
file(GLOB common_sources CONFIGURE_DEPENDS *.c)
add_library(faults_common STATIC ${common_sources} sandbox/mounts.c sandbox/settings.c)
target_include_directories(faults_common PUBLIC ${JANSSON_INCLUDE_DIRS} ${XXHASH_INCLUDE_DIRS})
target_link_libraries(faults_common PUBLIC base)

file(GLOB sandbox_sources CONFIGURE_DEPENDS sandbox/*.c)
list(FILTER sandbox_sources EXCLUDE REGEX "/(mounts|settings).c$")
add_library(faults STATIC ${sandbox_sources})
target_link_libraries(faults PUBLIC faults_common faults_data redact PkgConfig::JANSSON Threads::Threads)

file(GLOB agent_sources CONFIGURE_DEPENDS agent/*.c)
add_executable(agent ${agent_sources})
target_include_directories(agent PRIVATE ${SECCOMP_INCLUDE_DIRS})
target_link_directories(agent PRIVATE ${SECCOMP_LIBRARY_DIRS} ${JANSSON_LIBRARY_DIRS})
target_link_libraries(agent PRIVATE faults_common observe ${SECCOMP_STATIC_LIBRARIES}
  ${JANSSON_STATIC_LIBRARIES} ${XXHASH_STATIC_LIBRARIES})
target_link_options(agent PRIVATE -static)
set_target_properties(agent PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${LOADERLAB_LIBEXEC_DIR})

loaderlab_preload_library(fork_server fork-server warm/server.c capabilities.c confine.c descriptors.c
  landlock.c ../base/agent_link.c ../base/error.c)
add_dependencies(faults agent fork_server)

loaderlab_unit_tests(faults faults)
loaderlab_fuzz_target(fault-spec faults_common)
loaderlab_fuzz_target(accesses faults_common)
loaderlab_test_program(probe Threads::Threads)
loaderlab_test_program(no_landlock PkgConfig::SECCOMP)
if(BUILD_TESTING)
  add_executable(probe_static tests/probe.c)
  target_link_libraries(probe_static PRIVATE Threads::Threads)
  target_link_options(probe_static PRIVATE -static)
  set_target_properties(probe_static PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
endif()
