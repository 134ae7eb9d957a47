# The fuzzer is a separate CMake project, as libFuzzer needs Clang. It builds only Weir's parsers.
cmake_minimum_required(VERSION 3.25)
project(weir_fuzz LANGUAGES CXX)
set(CMAKE_CXX_STANDARD 20)

add_compile_definitions(WEIR_DEBUG_ASSERTIONS _GLIBCXX_ASSERTIONS)
add_compile_options(-O1 -g1 -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all)
add_subdirectory(../../.. weir EXCLUDE_FROM_ALL)

file(GLOB targets CONFIGURE_DEPENDS ../*_target*.cpp)
add_executable(weir_fuzz main.cpp ${targets})
target_include_directories(weir_fuzz PRIVATE ../..)
target_link_libraries(weir_fuzz PRIVATE weir_syntax)
target_link_options(weir_fuzz PRIVATE -fsanitize=fuzzer,address,undefined)
