#include <cstdlib>

#include "runtime/run_fixture.hpp"

namespace weir::testing {
namespace {

struct ConfigFixture : RunFixture {
  std::string refusal() {
    return error_of([&] {
      compile();
      endpoints();
    });
  }
};

std::string repeated(std::string_view text, int times) {
  std::string all;
  while (times-- > 0) all += text;
  return all;
}

TEST_CASE_FIXTURE(ConfigFixture, "a config keeps its written order, and its paths start from its folder") {
  add_project("zebra", relay(), "max_delay = '50ms'");
  add_project("ant", relay());
  toml += "[[sources]]\nstream = 'weir:/ant/Taken'\ngenerate = { rows = 1_000 }\n";
  compile();
  REQUIRE(config.projects.size() == 2);
  CHECK(config.projects[0].module.text == folder.path("zebra.sql"));
  CHECK(topology.projects[0].settings.executor.max_delay == 50 * kMillisecond);
  CHECK(config.sources.at(0).project == "ant");
  CHECK(config.sources.at(0).settings.find("generate.rows")->text == "1000");
}

TEST_CASE_FIXTURE(ConfigFixture, "a float keeps every digit, and has one text however it is spelled") {
  const std::string path = folder.write("floats.toml",
                                        "[projects.p]\r\nmodule = 'p.sql'\r\n"
                                        "parameters = { 'é' = 1234567.123456789012, b = "
                                        "-1_000.000_000_000_000_000_1e-2, c = 1.50, d = 1e3, e = +inf}\r\n"
                                        "max_delay = 0.100000000000000000001");
  const ProjectConfig project = read_config(path, *local_file_system()).projects.at(0);
  Lines texts;
  for (const plan::NamedText& parameter : project.parameters) texts.push_back(parameter.text);
  CHECK(texts == Lines{"1234567.123456789012", "-1000.0000000000000001e-2", "1.5", "1000", "inf"});
  CHECK(project.settings.find("max_delay")->text == "0.100000000000000000001");
}

TEST_CASE_FIXTURE(ConfigFixture, "a config value expands environment variables, but not recursively") {
  add_project("p", relay());
  add_sink("p/Passed", "<${WEIR_CONFIG_TEST}>");
  CHECK_CONTAINS(refusal(), "the environment has no variable 'WEIR_CONFIG_TEST'");
  ::setenv("WEIR_CONFIG_TEST", "${AGAIN}", 1);
  compile();
  ::unsetenv("WEIR_CONFIG_TEST");
  CHECK(config.sinks.at(0).settings.find("file")->text == "<${AGAIN}>");
}

TEST_CASE_FIXTURE(ConfigFixture, "a wrong key or value is refused with its cause") {
  for (const auto& [keys, cause] : std::map<std::string, std::string>{
           {"max_dely = '1s'", "did you mean 'max_delay'?"},
           {"max_delay = '-1s'", "max_delay cannot be negative"},
           {"late = 'drop'", "'late' cannot be 'drop'"},
           {"late = ", "weir.toml:3:"},
           {"bindings = 3", "expected a table"},
           {bound_to("nobody"), "there is no project 'nobody'"},
           {"[[sinks]]\nstream = 'Passed'", "write PROJECT/STREAM"},
           {"[[sinks]]\nstream = 'p/Passed'", "needs the key file"},
           {"[[sinks]]\nstream = 'p/Passed'\nfile = 'p.sql'", "which is an input of this run"},
       }) {
    toml.clear();
    add_project("p", relay(), keys);
    CHECK_CONTAINS(refusal(), cause);
  }
}

TEST_CASE_FIXTURE(ConfigFixture, "a cycle of projects is refused") {
  add_project("a", relay(), bound_to("b"));
  add_project("b", relay(), bound_to("a"));
  CHECK_CONTAINS(refusal(), "the projects form a cycle: a -> b -> a");
}

TEST_CASE_FIXTURE(ConfigFixture, "keys that nest too deeply are refused, on one line or on many") {
  const std::string key = repeated("a.", 1500) + "a";
  for (const std::string& deep :
       {"[" + repeated("a.", 200'000) + "a]",
        "a = [\n" + repeated("{" + key + " = [\n", 120) + repeated("]}", 120) + "]"}) {
    toml = deep;
    CHECK_CONTAINS(refusal(), "keys may have at most 8000 dots");
  }
}

TEST_CASE_FIXTURE(ConfigFixture, "dots in values do not count against the limit on dots in keys") {
  add_project("p", relay());
  toml += repeated("[[sources]]\nstream = 'p/Taken'\nfile = '" + repeated("./", 100) + "t.csv'\n", 100);
  compile();
  CHECK(config.sources.size() == 100);
}

}  // namespace
}  // namespace weir::testing
