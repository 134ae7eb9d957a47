// Builds the program in host/ outside the source tree, in each way that a user can get Weir.
#include "docs/installation.hpp"
#include "support/messages.hpp"

namespace weir::testing {
namespace {

constexpr std::string_view kBar = "ACME 20.5\n";

struct ExternalBuild {
  ExternalBuild() { run("cp -r \"$WEIR_SOURCE/tests/packaging/host\" host"); }

  std::string run(const std::string& command) const {
    const CommandResult result = run_in_shell(command, folder.path(), environment, std::chrono::minutes(30));
    REQUIRE_MESSAGE(result.status == 0, command, "\n", result.output, result.errors);
    return result.output;
  }

  void build(const std::string& options, const std::string& targets) const {
    run("cmake -S host -B built " + options + " && cmake --build built --parallel $(nproc) --target " +
        targets);
  }

  TemporaryFolder folder;
  Environment environment = environment_to_build_against(folder.path("prefix"));
};

TEST_CASE_FIXTURE(ExternalBuild,
                  "a moved installation still works for a host program, a shared object and weir itself") {
  install_into(folder.path("first"));
  run("mv first prefix && cp prefix/share/weir/modules/{bars,own}.sql");
  build("", "plain_host shared_host");
  CHECK(run("built/plain_host own") == kBar);
  CHECK(run("built/shared_host own") == kBar);
  folder.write("tape.sql",
               "CREATE INPUT STREAM T (time timestamp, symbol string, price double, size long) TIME time;"
               "LOAD MODULE 'own' AS bars INPUT Trades = T;");
  run("prefix/bin/weir check tape.sql");

  // A program that is built needs no installation for the standard modules.
  CHECK(run("rm -r prefix && built/plain_host bars") == kBar);
}

TEST_CASE_FIXTURE(ExternalBuild,
                  "CPack makes a .deb and a .tar.gz with the program, the library and the modules") {
  run("cpack --config '" + (build_folder() / "CPackConfig.cmake").string() + "' -B made");
  run("mkdir prefix && tar -xzf made/weir-*.tar.gz -C prefix --strip-components=1 && dpkg-deb -x made/*.deb "
      "root");
  CHECK(run("diff <(cd prefix; find . -type f | sort) <(cd root/usr; find . -type f | sort)").empty());
  CHECK_CONTAINS(run("dpkg-deb -f made/*.deb Depends"), "libasmjit-dev");
  run("root/usr/bin/weir check root/usr/share/doc/weir/configs/demo.toml");
  run("test -f root/usr/share/weir/modules/bars.sql");
  build("", "plain_host");
  CHECK(run("built/plain_host") == kBar);
}

TEST_CASE_FIXTURE(ExternalBuild,
                  "a plug-in's source, sink and format work with the program's copy of the library") {
  install_into(folder.path("prefix"));
  build("", "plugin");
  folder.write("p.sql", "CREATE INPUT STREAM In (n long, tags string[]);");
  const auto configure = [&](const std::string& source) {
    folder.write(
        "c.toml",
        "plugins = ['built/libplugin.so']\nprojects.p.module = 'p.sql'\nserver.listen = '127.0.0.1:0'\n"
        "sinks = [{ stream = 'p/In', append = 'out', format = 'jsonl' }]\n"
        "sources = [{ stream = 'p/In', " +
            source + " }]\n");
  };
  const auto rows_to = [](int last) {
    std::string rows;
    for (int n = 1; n <= last; ++n) rows += R"({"n":)" + std::to_string(n) + R"(,"tags":["a"]})" + "\n";
    return rows;
  };
  configure("flaky = 3");
  CHECK_CONTAINS(run("weir run c.toml 2>&1"), "the line is down");
  CHECK(run("cat out && rm out") == rows_to(3));
  for (const int last : {3, 5}) {
    configure("flaky = " + std::to_string(last));
    run("weir serve c.toml & for _ in $(seq 1200); do grep -qs :" + std::to_string(last) +
        ", out && break; sleep 0.05; done; kill $! && wait $!");
    CHECK(folder.read("out") == rows_to(last));
  }

  const auto refusal_of = [&](const std::string& source) {
    configure(source);
    return run("! timeout 60 weir serve c.toml 2>&1");
  };
  CHECK_CONTAINS(refusal_of("flaky = 0"), "c.toml:5");
  CHECK_CONTAINS(refusal_of("flaky = 3, step = 2"), "unknown key 'step'");
  CHECK_CONTAINS(refusal_of("tcp = '127.0.0.1:0', format = 'whole'"), "only once it has ended");
}

// This test compiles the whole engine again, so it runs only when its label is asked for by name.
TEST_CASE_FIXTURE(ExternalBuild, "FetchContent from a git URL builds only the library" * doctest::skip()) {
  run("mkdir origin && cp -r \"$WEIR_SOURCE\"/{CMakeLists.txt,bench,engine,include,modules,tests} origin");
  run("cd origin && git init -qb main && git add . && git -c user.name=test -c user.email=test commit -qm "
      "copy");
  run("cmake -S host -B built -DWEIR_GIT_URL=\"file://$PWD/origin\"");
  CHECK(run("cmake --build built --target help | grep -c 'weir_cli\\|weir_tests\\|weir_bench' || true") ==
        "0\n");
  build("", "all");
  CHECK(run("built/plain_host") == kBar);
  CHECK(run("built/shared_host") == kBar);
}

}  // namespace
}  // namespace weir::testing
