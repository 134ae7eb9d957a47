cmake_minimum_required(VERSION 3.25)
project(weir VERSION 0.1.0 DESCRIPTION "An event-stream engine for trading systems" LANGUAGES CXX)

option(WEIR_BUILD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(WEIR_BUILD_BENCH "Build the benchmarks" ${PROJECT_IS_TOP_LEVEL})
option(WEIR_WERROR "Treat compiler warnings as errors" OFF)
set(WEIR_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined or thread")

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

# Fused multiply-adds would make C++ round differently from generated kernels.
add_compile_options(-Wall -Wextra -g1 -ffp-contract=off -fno-semantic-interposition)
if(WEIR_WERROR)
  add_compile_options(-Werror)
endif()
if(WEIR_SANITIZE)
  add_compile_options(-fsanitize=${WEIR_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  # The queue uses fences, which TSan does not model; tests/support/tsan.supp covers that.
  add_compile_options($<$<CXX_COMPILER_ID:GNU>:-Wno-tsan>)
  add_link_options(-fsanitize=${WEIR_SANITIZE})
endif()

include(GNUInstallDirs)
add_subdirectory(engine)

if(WEIR_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
if(WEIR_BUILD_BENCH)
  add_subdirectory(bench)
endif()
