# Lets other builds find the library: by pkg-config, and by find_package.

file(RELATIVE_PATH up_to_prefix /${CMAKE_INSTALL_LIBDIR}/pkgconfig /)
string(REGEX REPLACE "/$" "" up_to_prefix ${up_to_prefix})
configure_file(loaderlab.pc.in loaderlab.pc @ONLY)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/loaderlab.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

# The library's dependencies are all private, so the exported target is the whole package.
include(CMakePackageConfigHelpers)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/loaderlab)
install(EXPORT loaderlab NAMESPACE loaderlab:: FILE loaderlabConfig.cmake DESTINATION ${package_folder})
write_basic_package_version_file(loaderlabConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/loaderlabConfigVersion.cmake DESTINATION ${package_folder})
