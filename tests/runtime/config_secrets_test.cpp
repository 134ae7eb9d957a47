#include "runtime/config/config_secrets.hpp"

#include "support/messages.hpp"

namespace weir::testing {
namespace {

std::string masked_config(std::string_view toml) { return masked(toml, secrets_in_config(toml)); }

TEST_CASE("a config's secrets are masked in each form that TOML has") {
  CHECK(masked_config("[server]\ntoken = 'a#b' # c\nlisten = 'h:1'") ==
        "[server]\ntoken = '***' # ***\nlisten = 'h:1'");
  CHECK(masked_config(R"(server = { "token" = "a\"b", max_body = 5 })") ==
        R"(server = { "token" = "***", max_body = 5 })");
  CHECK(masked_config("server.token = '''\nfile = 'a'\n''''\nsync = true") ==
        "server.token = '''***'''\nsync = true");
  CHECK(masked_config("[projects.token.parameters]\nfile = 12\n[projects.token]\nmodule = 'm'") ==
        "[projects.token.parameters]\nfile = ***\n[projects.token]\nmodule = 'm'");
  CHECK(masked_config("sinks = [{ nats = [\n'nats://u:p@h:1', # a\n'tls://h'] }]") ==
        "sinks = [{ nats = [\n'nats://***@h:1', # ***\n'tls://h'] }]");
  CHECK(masked_config("server.token = \"${T}\"\r\nserver.read_token = \"a${T}\"\r\n") ==
        "server.token = \"${T}\"\r\nserver.read_token = \"***\"\r\n");
}

TEST_CASE("an unknown key's value is masked, unless the key is a typo of a harmless one") {
  CHECK(masked_config("tokn = 'a'\napi_key = 'b'\nmodul = 'c'\nparams.file = 'd'\nheaders = ['e']") ==
        "tokn = '***'\napi_key = '***'\nmodul = 'c'\nparams.file = '***'\nheaders = ['***']");
}

TEST_CASE("what follows a syntax error in a config is masked") {
  CHECK(masked_config("token = 'a") == "token = ***");
  CHECK(masked_config("token: a") == "token***");
  CHECK(masked_config("token = 'a'b'") == "token = ***");
  CHECK(masked_config("sync = true\nhunter2\n") == "sync = true\n***");
  CHECK(masked_config(R"(server = { listen = "h, token = 'a', hosts = "b" })") == "server = { listen = ***");
  CHECK(masked_config("max_delay = 5 minutes") == "max_delay = 5 minutes");
  CHECK(masked_config("a = " + std::string(100'000, '[')).ends_with("[***"));
}

TEST_CASE("no prefix of a config shows its secrets") {
  const std::string toml =
      "server = { token = \"%%\", hosts = ['a'] } # %%\n[stores.s]\nredis = 'redis://:%%@h'\n"
      "[projects.p]\nparameters.file = \"\"\"\n%%\\\n%%\"\"\"\n[[sinks]]\nwebsocket = 'wss://h/%%?k=%%'";
  for (std::size_t size = 0; size <= toml.size(); ++size)
    CHECK_MESSAGE(masked_config(toml.substr(0, size)).find('%') == std::string::npos, size);
}

TEST_CASE("a URL shows its scheme and host, and hides what may be a key") {
  CHECK(masked_url("redis://u:p@ss@h:1/2?password=p") == "redis://***@h:1/2?***");
  CHECK(masked_url("redis://u:p/ss@h") == "redis://***");
  CHECK(masked_url("redis://u:pass") == "redis://u:***");
  CHECK(masked_url("wss://[::1]:1/key") == "wss://[::1]:1/***");
  CHECK(masked_url("u:p@h:1") == "***@h:1");
  CHECK(masked_url("weir://h:1/p/S") == "weir://h:1/p/S");
  CHECK(masked_url("weir:/p/S") == "weir:/p/S");
}

}  // namespace
}  // namespace weir::testing
