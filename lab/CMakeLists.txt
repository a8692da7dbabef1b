file(GLOB sources CONFIGURE_DEPENDS *.c fit/*.c judge/*.c trace/*.c sweep/*.c)
add_library(lab STATIC ${sources})
target_link_libraries(lab PUBLIC faults reports PRIVATE triage PkgConfig::PCRE2 PkgConfig::XXHASH)
add_subdirectory(trace)

loaderlab_unit_tests(lab lab)
loaderlab_fuzz_target(history lab)
loaderlab_fuzz_target(ledger lab)
