find_package(asmjit REQUIRED)
find_package(date REQUIRED)
find_package(FastFloat REQUIRED)
find_package(fmt REQUIRED)
find_package(simdjson REQUIRED)
find_package(spdlog REQUIRED)
find_package(Threads REQUIRED)
find_package(tomlplusplus REQUIRED)
find_package(ZLIB REQUIRED)

# weir_library(NAME [SOURCES <globs>...] USES <names>... LINKS <third-party targets>...) builds weir_NAME.
# Its sources are by default all those under the folder NAME.
function(weir_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;USES;LINKS")
  if(NOT arg_SOURCES)
    set(arg_SOURCES ${name}/*.cpp)
  endif()
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${arg_SOURCES})
  list(TRANSFORM arg_USES PREPEND weir_)
  add_library(weir_${name} STATIC ${sources})
  target_include_directories(weir_${name} PUBLIC
    $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}>)
  target_link_libraries(weir_${name} PUBLIC ${arg_USES} fmt::fmt PRIVATE ${arg_LINKS})
endfunction()

# libzip and zstd are linked by name, as the CMake package of Debian's libzip needs its programs too.
weir_library(base LINKS date::date-tz spdlog::spdlog zip ZLIB::ZLIB zstd)
weir_library(schema USES base)
# utf8proc and RE2 have no CMake package.
weir_library(formats USES schema LINKS $<BUILD_INTERFACE:Boost::headers> $<BUILD_INTERFACE:FastFloat::fast_float>
  simdjson::simdjson utf8proc)
weir_library(syntax USES formats)
weir_library(functions USES formats LINKS $<BUILD_INTERFACE:Boost::headers> ${CMAKE_DL_LIBS} re2 utf8proc)
# Their `using enum` would hide types from the files after them.
set_source_files_properties(functions/aggregate/aggregate_catalog.cpp functions/scalar/operator_functions.cpp PROPERTIES
  SKIP_UNITY_BUILD_INCLUSION ON)
# A shared object can hold Debian's asmjit only if it exports none of it; see jit/asmjit_debug.cpp.
weir_library(jit USES base LINKS $<BUILD_INTERFACE:Boost::headers> asmjit::asmjit -Wl,--exclude-libs,libasmjit.a)
weir_library(plan USES syntax functions modules)
weir_library(lower USES plan jit)
weir_library(store USES lower)
weir_library(operators USES store)
weir_library(project USES operators)
weir_library(journal USES project LINKS Threads::Threads)
weir_library(runtime USES journal LINKS $<BUILD_INTERFACE:Boost::headers> Threads::Threads
  tomlplusplus::tomlplusplus)
weir_library(connectors SOURCES connectors/common/*.cpp connectors/formats/*.cpp connectors/file/*.cpp
  connectors/generate/*.cpp connectors/file_connectors.cpp USES runtime)
weir_library(api USES connectors)

# Hosts see only the public headers.
add_library(weir INTERFACE)
add_library(weir::weir ALIAS weir)
target_link_libraries(weir INTERFACE $<LINK_ONLY:weir_api>)
target_include_directories(weir INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_compile_features(weir INTERFACE cxx_std_20)
target_compile_definitions(weir INTERFACE
  $<BUILD_INTERFACE:WEIR_MODULES_DIR="${PROJECT_SOURCE_DIR}/modules">
  $<INSTALL_INTERFACE:WEIR_MODULES_DIR="$<INSTALL_PREFIX>/${installed_modules}">)

if(WEIR_BUILD_CONNECTORS)
  find_package(Boost 1.81 REQUIRED COMPONENTS json url)
  # By their names, so that the installed package asks nothing of a host that does without them.
  weir_library(nats SOURCES connectors/nats/*.cpp USES connectors LINKS $<BUILD_INTERFACE:Boost::headers> boost_json nats ssl crypto)
  weir_library(network
    SOURCES connectors/network/*.cpp connectors/socket/*.cpp connectors/http/*.cpp connectors/redis/*.cpp
      connectors/add_connectors.cpp
    USES nats LINKS $<BUILD_INTERFACE:Boost::headers> boost_json boost_url ssl crypto hiredis)
  # g++ 12 takes the way in which Asio reuses the frames of coroutines for a mismatch.
  target_compile_options(weir_network PUBLIC $<BUILD_INTERFACE:$<$<CXX_COMPILER_ID:GNU>:-Wno-mismatched-new-delete>>)
  add_library(weir_with_connectors INTERFACE)
  set_target_properties(weir_with_connectors PROPERTIES EXPORT_NAME connectors)
  add_library(weir::connectors ALIAS weir_with_connectors)
  target_link_libraries(weir_with_connectors INTERFACE weir $<LINK_ONLY:weir_network>)
endif()

if(WEIR_BUILD_PROGRAM)
  weir_library(cluster USES nats)
  weir_library(server USES cluster network LINKS Boost::json Boost::url crypto)
  weir_library(tools USES connectors)
  add_subdirectory(console)
  find_package(CLI11 REQUIRED)
  file(GLOB_RECURSE cli_sources CONFIGURE_DEPENDS cli/*.cpp)
  add_executable(weir_cli ${cli_sources})
  target_link_libraries(weir_cli PRIVATE weir_server weir_tools weir_console Boost::json CLI11::CLI11)
  set_target_properties(weir_cli PROPERTIES OUTPUT_NAME weir RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
  file(RELATIVE_PATH modules_from_program ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_DATADIR}/weir/modules)
  target_compile_definitions(weir_cli PRIVATE WEIR_MODULES_FROM_PROGRAM="${modules_from_program}")
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/modules ${PROJECT_BINARY_DIR}/weir-modules SYMBOLIC)
endif()
