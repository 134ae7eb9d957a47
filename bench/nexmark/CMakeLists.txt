find_package(CLI11 REQUIRED)

add_executable(weir_nexmark
  event_files.cpp generator.cpp joins.cpp main.cpp measure.cpp projections.cpp rankings.cpp statistics.cpp windows.cpp)
target_link_libraries(weir_nexmark PRIVATE weir::weir CLI11::CLI11 fmt::fmt)
target_compile_definitions(weir_nexmark PRIVATE WEIR_NEXMARK_QUERIES="${CMAKE_CURRENT_SOURCE_DIR}/queries")
