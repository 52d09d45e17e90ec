# Other programs get a shared library, which carries its own dependencies and shows only the
# functions that the public headers declare.
file(GLOB headers CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/include/grapnel/*.h)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${headers})
set(functions "")
foreach(header IN LISTS headers)
  file(STRINGS ${header} lines REGEX "^[a-z][a-z0-9_ ]* \\*?grn_[a-z0-9_]+\\(")
  list(FILTER lines EXCLUDE REGEX "^(static|typedef) ")
  string(REGEX MATCHALL "grn_[a-z0-9_]+\\(" names "${lines}")
  string(REPLACE "(" "" names "${names}")
  list(APPEND functions ${names})
endforeach()
set(exports ${CMAKE_CURRENT_BINARY_DIR}/exports.map)
file(GENERATE OUTPUT ${exports} CONTENT "{ global: ${functions}; local: *; };\n")
file(GENERATE OUTPUT ${CMAKE_CURRENT_BINARY_DIR}/empty.cpp CONTENT "")
add_library(grapnel_shared SHARED ${CMAKE_CURRENT_BINARY_DIR}/empty.cpp)
set_target_properties(grapnel_shared PROPERTIES OUTPUT_NAME grapnel EXPORT_NAME grapnel
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR}
  LINK_DEPENDS ${exports})
target_link_options(grapnel_shared PRIVATE LINKER:--version-script=${exports}
  LINKER:--whole-archive,$<TARGET_FILE:libgrapnel>,--no-whole-archive)
target_link_libraries(grapnel_shared PRIVATE libgrapnel)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/grapnel)
install(TARGETS grapnel_shared EXPORT grapnel INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/grapnel TYPE INCLUDE)
install(EXPORT grapnel NAMESPACE grapnel:: FILE grapnel-config.cmake DESTINATION ${package_folder})
include(CMakePackageConfigHelpers)
write_basic_package_version_file(grapnel-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/grapnel-config-version.cmake DESTINATION ${package_folder})

# Paths are relative to the file, so that they hold for any `cmake --install --prefix`.
file(RELATIVE_PATH to_headers ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(${CMAKE_CURRENT_LIST_DIR}/grapnel.pc.in grapnel.pc @ONLY)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/grapnel.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
