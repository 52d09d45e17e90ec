pkg_check_modules(LZF REQUIRED IMPORTED_TARGET liblzf)
pkg_check_modules(DEFLATE REQUIRED IMPORTED_TARGET libdeflate)
target_link_libraries(program PRIVATE PkgConfig::LZF PkgConfig::DEFLATE)
