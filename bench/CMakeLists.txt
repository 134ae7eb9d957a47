find_package(fmt REQUIRED)
# No unity build, so that a hand-written baseline cannot be inlined into the code that times it.
set(CMAKE_UNITY_BUILD OFF)

add_executable(weir_bench book.cpp book_feed.cpp features.cpp frames.cpp main.cpp market.cpp programs.cpp
                          queries.cpp report.cpp tables.cpp threads.cpp)
target_link_libraries(weir_bench PRIVATE weir::weir Boost::headers fmt::fmt)

add_executable(weir_daemon_bench daemon.cpp)
target_link_libraries(weir_daemon_bench PRIVATE Boost::headers fmt::fmt)

if(WEIR_BUILD_CONNECTORS)
  add_executable(weir_bare_publisher bare_publisher.cpp)
  target_link_libraries(weir_bare_publisher PRIVATE nats)
endif()

add_subdirectory(nexmark)
