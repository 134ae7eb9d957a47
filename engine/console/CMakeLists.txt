# weir_console holds the web page as bytes. Only this folder needs Node.
find_program(NPM npm)
set(generated ${CMAKE_CURRENT_BINARY_DIR}/assets.cpp)
if(NPM)
  add_custom_command(OUTPUT ${CMAKE_CURRENT_SOURCE_DIR}/node_modules/.package-lock.json
    COMMAND ${NPM} ci --no-audit --no-fund --loglevel=error
    DEPENDS package-lock.json WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR} VERBATIM)
  file(GLOB sources CONFIGURE_DEPENDS src/*)
  add_custom_command(OUTPUT ${generated} COMMAND ${NPM} run --silent bundle -- ${generated}
    DEPENDS ${sources} bundle.mjs node_modules/.package-lock.json WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR} VERBATIM)
else()
  message(WARNING "npm is not installed, so the daemon will have no console")
  file(CONFIGURE OUTPUT ${generated} CONTENT [[
#include "console/assets.hpp"
std::span<const weir::server::Asset> weir::console::assets() { return {}; }
]])
endif()
add_library(weir_console STATIC ${generated})
target_include_directories(weir_console PRIVATE ..)
