file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(triage STATIC ${sources})
target_link_libraries(triage PUBLIC redact)

add_subdirectory(data)
loaderlab_unit_tests(triage triage)
if(BUILD_TESTING)
  target_compile_definitions(triage_test_support PRIVATE FIXTURES="${CMAKE_CURRENT_SOURCE_DIR}/tests")
endif()
