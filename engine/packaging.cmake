# What `cmake --install` and CPack put where.
include(CMakePackageConfigHelpers)
write_basic_package_version_file(weirConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
set(libraries
  base schema formats syntax functions jit modules plan lower store operators project journal runtime api
  connectors)
if(WEIR_BUILD_CONNECTORS)
  list(APPEND libraries nats network with_connectors)
endif()
list(TRANSFORM libraries PREPEND weir_)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/weir)
install(TARGETS weir ${libraries} EXPORT weirTargets)
install(EXPORT weirTargets NAMESPACE weir:: DESTINATION ${package_folder})
install(FILES engine/weirConfig.cmake ${PROJECT_BINARY_DIR}/weirConfigVersion.cmake DESTINATION ${package_folder})
install(DIRECTORY include/ TYPE INCLUDE)
install(DIRECTORY modules/ DESTINATION ${installed_modules} FILES_MATCHING PATTERN *.sql)
install(DIRECTORY docs configs TYPE DOC)
install(FILES README.md CHANGELOG.md TYPE DOC)
if(WEIR_BUILD_PROGRAM)
  install(TARGETS weir_cli)
  install(FILES configs/weir.service DESTINATION lib/systemd/system)
endif()

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_CONTACT "The Weir project")
set(CPACK_PACKAGE_DESCRIPTION "The weir program, and the C++ library with its CMake package.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# The library is static, so a host links these itself.
set(CPACK_DEBIAN_PACKAGE_DEPENDS
  "libasmjit-dev, libfmt-dev, libhowardhinnant-date-dev, libre2-dev, libsimdjson-dev, libspdlog-dev, \
libtomlplusplus-dev, libutf8proc-dev, libzip-dev, libzstd-dev, tzdata, zlib1g-dev")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "libboost-json1.81-dev, libboost-url1.81-dev, libhiredis-dev, libnats-dev, libssl-dev")
include(CPack)
