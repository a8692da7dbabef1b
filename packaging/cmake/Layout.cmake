# The build tree has the shape of an installation, so programs find each other the same way in
# both: relative to themselves (base/resources.h). What is built into these folders is installed.
set(LOADERLAB_BIN_DIR ${PROJECT_BINARY_DIR}/bin)
set(LOADERLAB_LIB_DIR ${PROJECT_BINARY_DIR}/lib)
set(LOADERLAB_LIBEXEC_DIR ${PROJECT_BINARY_DIR}/libexec/loaderlab)
set(LOADERLAB_SHARE_DIR ${PROJECT_BINARY_DIR}/share/loaderlab)
file(MAKE_DIRECTORY ${LOADERLAB_SHARE_DIR})

# loaderlab_share(NAME [FROM SUBFOLDER] [WITHOUT PATTERN...])
# Shows the calling folder as share/loaderlab/NAME, and installs it there without its tests. A file
# with no suffix is a script.
function(loaderlab_share name)
  cmake_parse_arguments(PARSE_ARGV 1 share "" FROM WITHOUT)
  get_filename_component(folder ${CMAKE_CURRENT_SOURCE_DIR}/${share_FROM} ABSOLUTE)
  file(CREATE_LINK ${folder} ${LOADERLAB_SHARE_DIR}/${name} SYMBOLIC)
  foreach(pattern tests CMakeLists.txt __pycache__ .* ${share_WITHOUT})
    list(APPEND exclusions PATTERN ${pattern} EXCLUDE)
  endforeach()
  install(DIRECTORY ${folder}/ DESTINATION share/loaderlab/${name} ${exclusions}
    REGEX "/[^./]+$" PERMISSIONS
      OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
endfunction()
