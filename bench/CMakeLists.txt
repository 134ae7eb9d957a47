find_package(fmt REQUIRED)

add_executable(weir_bench features.cpp main.cpp market.cpp tables.cpp)
target_link_libraries(weir_bench PRIVATE weir::weir Boost::headers fmt::fmt)
