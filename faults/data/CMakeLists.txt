# Apart from the rest, since the data server needs it and no image library.
file(GLOB format_sources CONFIGURE_DEPENDS formats/*.c)
add_library(faults_records STATIC records.c ${format_sources})
target_link_libraries(faults_records PUBLIC base PkgConfig::ZLIB)

file(GLOB sources CONFIGURE_DEPENDS *.c)
list(FILTER sources EXCLUDE REGEX "/records.c$")
add_library(faults_data STATIC ${sources})
target_link_libraries(faults_data PUBLIC base faults_records PkgConfig::JPEG PkgConfig::XXHASH
  PkgConfig::ARCHIVE)
# At -O2 gcc leaves the pixel loops scalar.
set_source_files_properties(photo.c PROPERTIES COMPILE_OPTIONS -O3)
loaderlab_share(data FROM helpers)

loaderlab_unit_tests(data faults_data)
loaderlab_fuzz_target(damage-spec faults_data)
loaderlab_fuzz_target(records faults_data)
