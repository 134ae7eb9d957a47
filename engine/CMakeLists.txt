find_package(Boost 1.81 REQUIRED)
find_package(FastFloat REQUIRED)
find_package(fmt REQUIRED)
find_package(simdjson REQUIRED)
find_package(spdlog REQUIRED)
find_package(Threads REQUIRED)
find_package(ZLIB REQUIRED)

# weir_library(FOLDER USES <folders>... LINKS <third-party targets>...) builds weir_FOLDER.
function(weir_library folder)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "USES;LINKS")
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  list(TRANSFORM arg_USES PREPEND weir_)
  add_library(weir_${folder} STATIC ${sources})
  target_include_directories(weir_${folder} PUBLIC
    $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}>)
  target_link_libraries(weir_${folder} PUBLIC ${arg_USES} fmt::fmt PRIVATE ${arg_LINKS})
endfunction()

weir_library(base LINKS spdlog::spdlog ZLIB::ZLIB)
weir_library(schema USES base)
weir_library(formats USES schema LINKS $<BUILD_INTERFACE:FastFloat::fast_float> simdjson::simdjson)
weir_library(runtime USES formats)
weir_library(connectors USES runtime)
