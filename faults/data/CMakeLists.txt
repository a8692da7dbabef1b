file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(faults_data STATIC ${sources})
target_link_libraries(faults_data PUBLIC base PkgConfig::JPEG PkgConfig::XXHASH PkgConfig::ARCHIVE)
# At -O2 gcc leaves the pixel loops scalar.
set_source_files_properties(photo.c PROPERTIES COMPILE_OPTIONS -O3)

loaderlab_unit_tests(data faults_data)
loaderlab_fuzz_target(damage-spec faults_data)
