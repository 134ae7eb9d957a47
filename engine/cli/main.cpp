// The entry point of the `weir` program: it defines the subcommands and their flags, and runs the chosen one.
#include <algorithm>
#include <csignal>

#include <CLI/CLI.hpp>
#include <fcntl.h>
#include <unistd.h>

#include "base/diagnostics.hpp"
#include "base/text.hpp"
#include "cli/commands.hpp"
#include "cli/configured_log.hpp"
#include "weir/version.hpp"

namespace weir::cli {
namespace {

using Command = ExitStatus (*)(const Arguments&, FileSystem&, Log&);

class CommandLine {
 public:
  explicit CommandLine(ConfiguredLog& log) : log_(log) {
    app_.set_version_flag("--version", std::string("weir ") + kVersion);
    app_.require_subcommand(0, 1);
    CLI::App& run = add_project_command("run", "Run a module or a config over files, to their end", cli::run);
    add_list(run, "--in", "STREAM=FILE", arguments_.inputs, "Read an input; - is standard input");
    add_list(run, "--out", "STREAM=FILE", arguments_.outputs,
             "Write any stream; - is standard output. With a config, PROJECT/STREAM, in place of its sinks");
    add_list(run, "--option", "STREAM.KEY=VALUE", arguments_.options, "A key of that stream's file");
    add_speed(run);
    CLI::App& serve = add_project_command("serve", "Run a config live, as a daemon", cli::serve);
    add_speed(serve);
    add_list(serve, "--drop", "[PROJECT/]NAME", arguments_.drops,
             "A table or Table.column that an edited module may lose");
    serve.add_flag("--accept-loss", arguments_.accept_loss,
                   "Start although a journal lacks rows that its sinks or readers have had");
    add_rebuild_flags(serve);
    CLI::App& replay = add_project_command(
        "replay", "Run a daemon's journal again, through the same or changed code", cli::replay);
    add_list(replay, "--out", "PROJECT/STREAM=FILE", arguments_.outputs,
             "Write any stream; - is standard output");
    add_list(replay, "--option", "STREAM.KEY=VALUE", arguments_.options, "A key of that stream's file");
    add_list(replay, "--module", "PROJECT=FILE", arguments_.modules,
             "Run this in place of the recorded code");
    replay.add_option("--diff", arguments_.diff, "Print the rows that the changed code alters")
        ->type_name("PROJECT/STREAM");
    replay.add_flag("--finish", arguments_.finish, "Close the windows that are open at the end");
    add_project_command("check", "Compile, and show what each binding does to the columns", check);
    CLI::App& describe =
        add_project_command("describe", "Show the fields of a schema or a stream", cli::describe);
    describe.add_option("NAME", arguments_.name, "PROJECT/NAME with a config")->required()->type_name("");
    describe.add_flag("--origins", arguments_.origins, "Add each field's parents and overrides");
    add_project_command("explain", "Show the streams, operators and state of the plan", explain)
        .add_flag("--dot", arguments_.dot, "Write a graph for Graphviz");
    add_single_file(add_command("infer", "Print an input stream that reads all of a file", infer));
    CLI::App& test = add_command("test", "Run the TEST blocks of files and folders", cli::test);
    test.add_option("PATH", arguments_.paths)->required()->type_name("");
    add_list(test, "--module-path", "FOLDER", arguments_.module_path, "Where else modules are looked for");
    add_plugins(test);
    add_command("functions", "List the built-in functions, in Markdown", functions)
        .add_option("NAME", arguments_.name, "Only this one")
        ->type_name("");
    add_bench();
    add_clients();
  }

  ExitStatus execute(int argc, char** argv) {
    try {
      app_.parse(argc, argv);
      if (command_ == nullptr) throw CLI::RequiredError("A command");
    } catch (const CLI::ParseError& error) {
      if (argc > 1 && app_.get_subcommands().empty() && argv[1][0] != '-')
        fail_at({}, "unknown command '" + excerpt(masked_url(argv[1])) + "'",
                suggestion(argv[1], command_names_));
      if (dynamic_cast<const CLI::ExtrasError*>(&error) != nullptr) {
        app_.exit(CLI::ExtrasError(masked_extras()));
        return ExitStatus::Failed;
      }
      return app_.exit(error) == 0 ? ExitStatus::Done : ExitStatus::Failed;
    }
    return command_(arguments_, *local_file_system(), log_);
  }

 private:
  // Returns the unexpected arguments, masked for the error message. A stray word may be the value of a
  // misspelt --token, or the rest of a token or a parameter.
  std::vector<std::string> masked_extras() const {
    std::vector<std::string> extras = app_.remaining(true);
    const auto is_flag = [](const std::string& word) { return word.starts_with("--"); };
    const bool may_hold_secret =
        std::ranges::any_of(extras, is_flag) || !arguments_.token.empty() || !arguments_.parameters.empty();
    for (std::string& word : extras) {
      if (!is_flag(word)) {
        word = may_hold_secret ? std::string(kMask) : masked_url(word);
      } else if (const std::size_t equals = word.find('='); equals != std::string::npos) {
        word.replace(equals + 1, std::string::npos, kMask);
      }
    }
    // CLI11 prints the extras in reverse order.
    std::ranges::reverse(extras);
    return extras;
  }

  void add_bench() {
    CLI::App& bench = add_project_command(
        "bench", "Measure each project's rate, latency and memory, and its dearest statements", cli::bench);
    add_list(bench, "--in", "STREAM=FILE", arguments_.inputs, "Read a module's input");
    add_list(bench, "--option", "STREAM.KEY=VALUE", arguments_.options, "A key of that stream's file");
    bench.add_option("--rows", arguments_.max_rows, "Take at most that many of each source")
        ->check(CLI::Range(std::int64_t{1}, std::numeric_limits<std::int64_t>::max()).description(""))
        ->type_name("N");
    bench.add_option("--rate", arguments_.rate, "The rows a second at which latency is measured")
        ->type_name("N");
    bench.add_flag("--json", arguments_.json, "With every statement");
  }

  void add_clients() {
    CLI::App& send = add_client("send", "Send a file's rows to a daemon", cli::send, "/PROJECT/STREAM");
    add_single_file(send);
    send.add_option("--idempotency-key", arguments_.idempotency_key,
                    "Rows that came under this key before do not run again")
        ->type_name("KEY");
    CLI::App& subscribe =
        add_client("subscribe", "Print a stream's rows as they come", cli::subscribe, "/PROJECT/STREAM");
    add_rows_options(subscribe);
    subscribe.add_option("--after", arguments_.after, "Start after that row of the journal; 0 for all")
        ->check(CLI::Range(std::int64_t{0}, std::numeric_limits<std::int64_t>::max()).description(""))
        ->type_name("N");
    CLI::App& query =
        add_client("query", "Run a SELECT once over a table, or live over a stream", cli::query, "/PROJECT");
    query.add_option("SQL", arguments_.sql)->required()->type_name("");
    add_rows_options(query);
    add_client("status", "Show a daemon's projects", status, "[/PROJECT]")
        .add_flag("--json", arguments_.json, "With their graphs");
    CLI::App& deploy =
        add_client("deploy", "Start a project in a daemon, or change its code", cli::deploy, "/PROJECT");
    deploy.add_option("FILE", arguments_.file, "MODULE.sql")->required()->type_name("");
    add_list(deploy, "--param", "NAME=VALUE", arguments_.parameters, "A parameter");
    add_list(deploy, "--set", "KEY=VALUE", arguments_.settings, "A project's key");
    add_list(deploy, "--bind", "STREAM=URI", arguments_.bindings,
             "A binding of the module's input or output");
    add_list(deploy, "--drop", "NAME", arguments_.drops, "A table or Table.column that may be lost");
    add_rebuild_flags(deploy);
    deploy.add_flag("--dry-run", arguments_.dry_run, "Only say what it would do");
    add_client("undeploy", "End a project of a daemon", undeploy, "/PROJECT");
  }

  void add_rebuild_flags(CLI::App& command) {
    const auto add = [&](const std::string& flag, RebuildPolicy policy, const std::string& description) {
      return command.add_flag_callback(flag, [this, policy] { arguments_.rebuild = policy; }, description);
    };
    CLI::Option* const accept = add("--accept-short-history", RebuildPolicy::AcceptShortHistory,
                                    "Rebuild changed statements even if the journal is too short");
    add("--no-rebuild", RebuildPolicy::Skip, "Let changed statements start empty")->excludes(accept);
  }

  CLI::App& add_command(const std::string& name, const std::string& description, Command command) {
    CLI::App& added = *app_.add_subcommand(name, description);
    command_names_.push_back(name);
    added.callback([this, command] { command_ = command; });
    added.add_option("--log-level", log_.min_level, "The least that is logged")
        ->check(CLI::IsMember({"debug", "info", "warning", "error"}));
    added.add_option("--log-format", log_.format)->check(CLI::IsMember({"text", "json"}));
    return added;
  }

  CLI::App& add_client(const std::string& name, const std::string& description, Command command,
                       const std::string& path) {
    CLI::App& added = add_command(name, description, command);
    added.add_option("URI", arguments_.uri, "weir://HOST:PORT" + path)->required()->type_name("");
    added.add_option("--token", arguments_.token, "The daemon's token")->envname("WEIR_TOKEN");
    added.add_option("--ca", arguments_.ca_file, "The certificates to trust for weirs://")->type_name("FILE");
    added.add_flag("--tls-elsewhere", arguments_.tls_elsewhere,
                   "Send the token without TLS, as a proxy or a tunnel encrypts the traffic");
    return added;
  }

  void add_format(CLI::App& command, const std::string& description) {
    command.add_option("--format", arguments_.format, description)->check(CLI::IsMember({"csv", "jsonl"}));
  }

  void add_single_file(CLI::App& command) {
    command.add_option("FILE", arguments_.file, "A file or a glob; - is standard input")
        ->required()
        ->type_name("");
    add_format(command, "What the file is, whatever its name");
    add_list(command, "--option", "KEY=VALUE", arguments_.options, "A key that says how the file is read");
  }

  void add_rows_options(CLI::App& command) {
    add_format(command, "JSON Lines unless it says csv");
    add_list(command, "--option", "KEY=VALUE", arguments_.options,
             "spreadsheet=false leaves formulas in CSV unguarded");
    command.add_option("--limit", arguments_.limit, "End after that many rows")
        ->check(CLI::Range(std::int64_t{1}, std::numeric_limits<std::int64_t>::max()).description(""))
        ->type_name("N");
  }

  void add_speed(CLI::App& command) {
    command
        .add_option("--speed", arguments_.speed, "Pace the files: 1 is as recorded, and 10 ten times as fast")
        ->type_name("N");
  }

  CLI::App& add_project_command(const std::string& name, const std::string& description, Command command) {
    CLI::App& added = add_command(name, description, command);
    added.add_option("FILE", arguments_.file, "MODULE.sql or CONFIG.toml")->required()->type_name("");
    add_list(added, "--param", "NAME=VALUE", arguments_.parameters,
             "A parameter; PROJECT.NAME with a config");
    add_list(added, "--set", "KEY=VALUE", arguments_.settings, "A project's key; PROJECT.KEY with a config");
    add_plugins(added);
    return added;
  }

  void add_plugins(CLI::App& command) {
    add_list(command, "--plugin", "LIBRARY", arguments_.plugins, "Load native modules and functions");
  }

  static void add_list(CLI::App& command, const std::string& flag, const std::string& shape,
                       std::vector<std::string>& list, const std::string& description) {
    command.add_option(flag, list, description)->type_name(shape)->allow_extra_args(false);
  }

  ConfiguredLog& log_;
  CLI::App app_{"Weir runs SQL over streams of events.", "weir"};
  std::vector<std::string> command_names_;
  Arguments arguments_;
  Command command_ = nullptr;
};

// Opens /dev/null in place of each closed standard stream. Otherwise an output file could get the descriptor
// of standard error, and the log would be written into it. Each is opened for the wrong direction, so that
// using it still fails.
void occupy_closed_standard_streams() {
  for (const int descriptor : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (::fcntl(descriptor, F_GETFD) < 0)
      ::open("/dev/null", descriptor == STDIN_FILENO ? O_WRONLY : O_RDONLY);
  }
}

ExitStatus execute(int argc, char** argv) {
  occupy_closed_standard_streams();
  // With these signals ignored, a closed pipe or a file over its size limit is a failed write, with a message
  // and an exit status.
  for (const int signal : {SIGPIPE, SIGXFSZ}) static_cast<void>(std::signal(signal, SIG_IGN));
  ConfiguredLog log;
  try {
    return CommandLine(log).execute(argc, argv);
  } catch (const DiagnosticError& error) {
    log.diagnostic(error.what());
  } catch (const std::bad_alloc&) {
    log.error("out of memory");
  } catch (const std::exception& error) {
    log.error(error.what());
  }
  return ExitStatus::Failed;
}

}  // namespace
}  // namespace weir::cli

int main(int argc, char** argv) { return static_cast<int>(weir::cli::execute(argc, argv)); }
