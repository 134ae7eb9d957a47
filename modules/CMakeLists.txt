file(GLOB sql_files CONFIGURE_DEPENDS *.sql)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${sql_files})
set(entries "")
foreach(file ${sql_files})
  cmake_path(GET file FILENAME name)
  file(READ ${file} text)
  string(APPEND entries "{\"${name}\", R\"sql(${text})sql\"},\n")
endforeach()
file(CONFIGURE OUTPUT standard_sql.cpp @ONLY CONTENT [[
#include "plan/modules/standard_modules.hpp"

const std::map<std::string_view, std::string_view>& weir::plan::standard_sql() {
  static const std::map<std::string_view, std::string_view> texts{@entries@};
  return texts;
}
]])

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(weir_modules STATIC ${sources} ${CMAKE_CURRENT_BINARY_DIR}/standard_sql.cpp)
target_link_libraries(weir_modules PRIVATE weir_functions $<BUILD_INTERFACE:Boost::headers>)
