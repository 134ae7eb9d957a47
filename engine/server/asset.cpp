// The route of the console's files.
#include "server/routes.hpp"

namespace weir::server {

Task<> get_asset(Exchange& exchange, ServerContext& context) {
  if (context.assets.empty())
    throw HttpError(404, "this program was built without its console; /v1/projects has the status");
  const std::string name = exchange.path().empty() ? "" : exchange.path().back();
  const auto asset = std::ranges::find(context.assets, name, &Asset::name);
  if (asset == context.assets.end()) throw HttpError(404, "the console has no such file");
  // Should a row's text ever be taken for markup, it could still neither run nor send anything.
  exchange.headers.emplace_back(
      "Content-Security-Policy",
      "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
      "base-uri 'none'; form-action 'none'; frame-ancestors 'none'");
  return exchange.answer(200, asset->content_type, std::string(asset->bytes));
}

}  // namespace weir::server
