install(TARGETS grapnel)
install(FILES ${CMAKE_CURRENT_LIST_DIR}/completion.bash RENAME grapnel
        DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs TYPE DOC)
install(FILES ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/CHANGELOG.md TYPE DOC)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/configs ${PROJECT_SOURCE_DIR}/jobs
        DESTINATION ${CMAKE_INSTALL_DATADIR}/grapnel USE_SOURCE_PERMISSIONS
        PATTERN quickstart.sh EXCLUDE PATTERN install-deps.sh EXCLUDE PATTERN results EXCLUDE)

# The program writes its own man page, so it has to run here.
if(NOT CMAKE_CROSSCOMPILING AND NOT GRAPNEL_SANITIZE)
  add_custom_command(TARGET grapnel POST_BUILD COMMAND grapnel --manual > grapnel.1)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/grapnel.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
endif()

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The grapnel maintainers")
set(CPACK_PACKAGE_DESCRIPTION
    "Infers networks from mutual information or by sampling Bayesian networks, under MPI.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# What no shared library shows: the launcher, and what figures load when they are drawn.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "openmpi-bin")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "graphviz, fonts-dejavu-core")
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${CMAKE_CURRENT_BINARY_DIR}/triggers)
file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/triggers "activate-noawait ldconfig\n")
include(CPack)
