// The route that serves the static files of the web console.
#include "server/routes.hpp"

namespace weir::server {

Task<> get_asset(Exchange& exchange, ServerContext& context) {
  if (context.assets.empty())
    throw HttpError(404, "this program was built without its console; /v1/projects has the status");
  const std::string name = exchange.path().empty() ? "" : exchange.path().back();
  const auto asset = std::ranges::find(context.assets, name, &Asset::name);
  if (asset == context.assets.end()) throw HttpError(404, "the console has no such file");
  // Even if a row's text were ever treated as markup, this policy would stop it from running scripts or
  // sending data anywhere.
  exchange.headers.emplace_back(
      "Content-Security-Policy",
      "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
      "base-uri 'none'; form-action 'none'; frame-ancestors 'none'");
  return exchange.respond(200, asset->content_type, std::string(asset->bytes));
}

}  // namespace weir::server
