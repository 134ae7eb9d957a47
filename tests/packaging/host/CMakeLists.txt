cmake_minimum_required(VERSION 3.25)
project(host CXX)

if(WEIR_GIT_URL)
  include(FetchContent)
  FetchContent_Declare(weir GIT_REPOSITORY ${WEIR_GIT_URL} GIT_TAG main)
  FetchContent_MakeAvailable(weir)
else()
  find_package(weir REQUIRED)
endif()

add_library(strategy SHARED strategy.cpp)
target_link_libraries(strategy PRIVATE weir::weir)
add_executable(shared_host main.cpp)
target_link_libraries(shared_host PRIVATE strategy)

add_executable(plain_host main.cpp strategy.cpp)
target_link_libraries(plain_host PRIVATE weir::weir)

add_library(plugin MODULE plugin.cpp)
target_link_libraries(plugin PRIVATE weir::weir)
