cmake_minimum_required(VERSION 3.25)
file(STRINGS include/weir/version.hpp version REGEX kVersion)
string(REGEX MATCH "[0-9.]+" version "${version}")
project(weir VERSION ${version} DESCRIPTION "An event-stream engine for trading systems" LANGUAGES CXX)

option(WEIR_BUILD_PROGRAM "Build the weir program" ${PROJECT_IS_TOP_LEVEL})
option(WEIR_BUILD_CONNECTORS "Build weir::connectors, which uses the network" ${PROJECT_IS_TOP_LEVEL})
option(WEIR_BUILD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(WEIR_BUILD_BENCH "Build the benchmarks" ${PROJECT_IS_TOP_LEVEL})
option(WEIR_UNITY_BUILD "Compile the sources of each folder as one file, which is several times as fast" ON)
option(WEIR_WERROR "Treat compiler warnings as errors" OFF)
set(WEIR_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined or thread")

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()

if(WEIR_BUILD_TESTS)
  set(WEIR_BUILD_PROGRAM ON)
endif()
if(WEIR_BUILD_PROGRAM)
  set(WEIR_BUILD_CONNECTORS ON)
endif()

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

# Fused multiply-adds would make C++ round differently from generated kernels.
add_compile_options(-Wall -Wextra -g1 -ffp-contract=off -fno-semantic-interposition)
# A host that has chosen no build type still gets a fast engine.
if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  add_compile_options(-O3 -DNDEBUG)
endif()
if(WEIR_WERROR)
  add_compile_options(-Werror)
endif()
if(WEIR_SANITIZE)
  add_compile_definitions(WEIR_DEBUG_ASSERTIONS)
  add_compile_options(-fsanitize=${WEIR_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  # The queue uses fences, which TSan does not model; tests/support/tsan.supp covers that.
  add_compile_options($<$<CXX_COMPILER_ID:GNU>:-Wno-tsan>)
  add_link_options(-fsanitize=${WEIR_SANITIZE})
endif()

# In a unity build, names in anonymous namespaces must be unique within their folder.
set(CMAKE_UNITY_BUILD ${WEIR_UNITY_BUILD})
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
# g++ takes a source that a unity file includes for a header, and warns of its coroutines' local types.
add_compile_options($<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)

include(GNUInstallDirs)
set(installed_modules ${CMAKE_INSTALL_DATADIR}/weir/modules)
find_package(Boost 1.81 REQUIRED)
add_subdirectory(engine)
add_subdirectory(modules)
if(PROJECT_IS_TOP_LEVEL)
  include(engine/packaging.cmake)
endif()

if(WEIR_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
if(WEIR_BUILD_BENCH)
  add_subdirectory(bench)
endif()
