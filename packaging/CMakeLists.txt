# What `cmake --install` puts where. No installed file names the prefix, so it can be moved.

# Programs look for bin/, lib/loaderlab/, libexec/ and share/ by those names. Only the public
# library's folder may vary, as far as it still finds its worker (loader/host.c).
include(GNUInstallDirs)
if(NOT CMAKE_INSTALL_LIBDIR MATCHES "^[^/.][^/]*(/[^/.][^/]*)?$")
  message(FATAL_ERROR "CMAKE_INSTALL_LIBDIR is '${CMAKE_INSTALL_LIBDIR}', and must lie one or two "
    "levels below the prefix, as lib64 and lib/x86_64-linux-gnu do")
endif()

# Installs each target that is built into one of these folders, at the same path below the prefix.
function(install_built_targets source_folder)
  get_directory_property(targets DIRECTORY ${source_folder} BUILDSYSTEM_TARGETS)
  foreach(target ${targets})
    get_target_property(folder ${target} RUNTIME_OUTPUT_DIRECTORY)
    if(NOT folder)
      get_target_property(folder ${target} LIBRARY_OUTPUT_DIRECTORY)
    endif()
    if(folder)
      file(RELATIVE_PATH folder ${PROJECT_BINARY_DIR} ${folder})
    endif()
    if(folder MATCHES "^(bin|lib/loaderlab|libexec/loaderlab)(/|$)")
      install(TARGETS ${target} DESTINATION ${folder})
    endif()
  endforeach()
  get_directory_property(subfolders DIRECTORY ${source_folder} SUBDIRECTORIES)
  foreach(subfolder ${subfolders})
    install_built_targets(${subfolder})
  endforeach()
endfunction()

install_built_targets(${PROJECT_SOURCE_DIR})
set_target_properties(loaderlab_command PROPERTIES INSTALL_RPATH $ORIGIN/../${CMAKE_INSTALL_LIBDIR})
set_target_properties(bench-reference loaderlab_dlpack PROPERTIES
  INSTALL_RPATH $ORIGIN/../../${CMAKE_INSTALL_LIBDIR})

install(TARGETS loaderlab EXPORT loaderlab LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR}
  INCLUDES DESTINATION include)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/loader/include/ DESTINATION include)

install(TARGETS first_aid DESTINATION lib/loaderlab/first-aid/bin)
install(TARGETS rescue_preload DESTINATION lib/loaderlab/first-aid/lib/loaderlab)

install(FILES ${PROJECT_SOURCE_DIR}/docs/record.schema.json DESTINATION share/loaderlab)
install(FILES ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/LICENSE
  DESTINATION share/doc/loaderlab)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs DESTINATION share/doc/loaderlab)

if(SKBUILD)
  include(Wheel.cmake)
else()
  set(shell_help_folder share)
  include(Development.cmake)
  include(Deb.cmake)
endif()
install(DIRECTORY ${PROJECT_BINARY_DIR}/share/man ${PROJECT_BINARY_DIR}/share/bash-completion
  DESTINATION ${shell_help_folder} OPTIONAL)
