# Libraries for LD_PRELOAD, which must load in other people's images, as old as glibc 2.17.

if(CMAKE_SYSTEM_PROCESSOR STREQUAL aarch64)
  set(first_glibc GLIBC_2.17)
else()
  set(first_glibc GLIBC_2.2.5)
endif()

# glibc 2.34 moved dlsym and its kin into libc, and an old loader looks for a symbol only in the file
# that had it at link time. So they are linked against this likeness of the old libdl, never run.
set(old_libdl ${PROJECT_BINARY_DIR}/old-libdl)
file(CONFIGURE OUTPUT ${old_libdl}/symbols.map CONTENT "${first_glibc} { global: dl*; local: *; };\n")
file(CONFIGURE OUTPUT ${old_libdl}/symbols.c CONTENT [[
#define NAME(name) __attribute__((visibility("default"))) void name(void); void name(void) {}
NAME(dladdr) NAME(dlerror) NAME(dlopen) NAME(dlsym) NAME(dlvsym)
]])
add_library(old_libdl SHARED ${old_libdl}/symbols.c)
target_link_options(old_libdl PRIVATE -fno-sanitize=all LINKER:--version-script=${old_libdl}/symbols.map)
target_compile_options(old_libdl PRIVATE -fno-sanitize=all)
set_target_properties(old_libdl PROPERTIES
  OUTPUT_NAME dl SUFFIX .so.2 LIBRARY_OUTPUT_DIRECTORY ${old_libdl} EXPORT_COMPILE_COMMANDS OFF)

# Makes lib/loaderlab/libNAME.so. It needs no sanitizer's runtime, and brings the libraries in which
# old releases keep the functions that it stands before.
function(loaderlab_preload_library target name)
  add_library(${target} MODULE ${ARGN})
  target_compile_definitions(${target} PRIVATE FIRST_GLIBC="${first_glibc}")
  target_compile_options(${target} PRIVATE -fno-sanitize=all)
  target_link_options(${target} PRIVATE -fno-sanitize=all LINKER:-z,defs LINKER:-z,now)
  target_link_libraries(${target} PRIVATE -Wl,--no-as-needed old_libdl -l:librt.so.1 -l:libpthread.so.0)
  set_target_properties(${target} PROPERTIES
    OUTPUT_NAME ${name} LIBRARY_OUTPUT_DIRECTORY ${LOADERLAB_LIB_DIR}/loaderlab SKIP_BUILD_RPATH ON)
endfunction()
