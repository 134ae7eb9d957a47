find_package(doctest REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/tests/(packaging/host|fuzz/program)/")
add_executable(weir_tests ${sources})
target_include_directories(weir_tests PRIVATE .)
target_link_libraries(weir_tests PRIVATE weir::weir weir_cluster doctest::doctest csv)
set_source_files_properties(support/folders.cpp PROPERTIES COMPILE_DEFINITIONS
  "WEIR_SOURCE_DIR=\"${PROJECT_SOURCE_DIR}\";WEIR_BUILD_DIR=\"${PROJECT_BINARY_DIR}\"")
target_compile_options(weir_tests PRIVATE -O1)
if(WEIR_SANITIZE)
  # Under ASan, g++ 12 warns falsely inside <regex>.
  target_compile_options(weir_tests PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>)
endif()
set_target_properties(weir_tests PROPERTIES UNITY_BUILD_MODE GROUP)

set(tsan_options TSAN_OPTIONS=suppressions=${CMAKE_CURRENT_SOURCE_DIR}/support/tsan.supp)

# Each folder of C++ tests becomes one ctest test, with the folder's name as its label.
list(TRANSFORM sources REPLACE ".*/tests/([^/]+)/.*" "\\1" OUTPUT_VARIABLE labels)
list(REMOVE_DUPLICATES labels)
list(REMOVE_ITEM labels support)
foreach(label ${labels})
  set(own_sources ${sources})
  list(FILTER own_sources INCLUDE REGEX "/tests/${label}/[^/]+$")
  set_source_files_properties(${own_sources} PROPERTIES UNITY_GROUP ${label})
  add_test(NAME ${label} COMMAND weir_tests --source-file=*/tests/${label}/*)
  set_tests_properties(${label} PROPERTIES LABELS ${label} FAIL_REGULAR_EXPRESSION "test cases: +0 "
    ENVIRONMENT ${tsan_options})
endforeach()

# This file is compiled alone, because g++ warns about a replaced operator delete that it can inline.
set_source_files_properties(api/allocation_counter.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

add_test(NAME packaging-from-git CONFIGURATIONS Thorough COMMAND weir_tests --no-skip --test-case=FetchContent*)
set_tests_properties(packaging-from-git PROPERTIES LABELS packaging FAIL_REGULAR_EXPRESSION "test cases: +0 "
  TIMEOUT 3600)

# add_python_test(NAME LABEL) runs the Python tests in the folder LABEL. It uses Debian's own Python, which
# sees Debian's packages.
function(add_python_test name label)
  add_test(NAME ${name} COMMAND /usr/bin/python3 -B -m unittest discover -s ${CMAKE_CURRENT_SOURCE_DIR}/${label})
  set_tests_properties(${name} PROPERTIES LABELS ${label} FAIL_REGULAR_EXPRESSION "Ran 0 tests" ENVIRONMENT
    "WEIR=$<TARGET_FILE:weir_cli>;PYTHONPATH=${CMAKE_CURRENT_SOURCE_DIR}/daemon:${CMAKE_CURRENT_SOURCE_DIR}/cluster;${tsan_options}")
endfunction()
add_python_test(daemon daemon)
add_python_test(cluster-of-daemons cluster)
add_python_test(contract-of-connectors contract)

add_test(NAME console COMMAND node ${CMAKE_CURRENT_SOURCE_DIR}/console/console.test.mjs)
set_tests_properties(console PROPERTIES LABELS console ENVIRONMENT "WEIR=$<TARGET_FILE:weir_cli>;${tsan_options}")

# Random queries, against a model and against DuckDB, which `./dev test duckdb` puts on the PATH.
set(compare /usr/bin/python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/generated/run.py)
add_test(NAME generated COMMAND ${compare} model)
add_test(NAME duckdb CONFIGURATIONS Thorough COMMAND ${compare} duckdb)
foreach(label generated duckdb)
  set_tests_properties(${label} PROPERTIES LABELS ${label} ENVIRONMENT
    "WEIR=$<TARGET_FILE:weir_cli>;${tsan_options}")
endforeach()
