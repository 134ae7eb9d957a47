#include "api/ticks.hpp"

namespace weir::testing {
namespace {

using Script = std::function<void(ModuleContext&)>;

/// A native module whose behaviour is the script that a test supplies.
struct Scripted {
  static constexpr std::string_view kDeclarations =
      "CREATE PARAMETER step long = 1;"
      "CREATE INPUT STREAM In1 (n long);"
      "CREATE OUTPUT STREAM Out1 (n long NOT NULL, note string DEFAULT 'none');";

  Scripted(ModuleContext& context, const Script& script) { script(context); }
};

struct MaybeNumber {
  std::optional<std::int64_t> n;
};
WEIR_FIELDS(MaybeNumber, n)

constexpr const char* kLoad = "LOAD MODULE 'scripted' AS m INPUT In1 = Ticks OUTPUT Out1 = O;\n";

template <class Module = Scripted>
Project with_script(const Script& script, const std::string& sql = kLoad) {
  Registry registry;
  registry.add_module<Module>("scripted", script);
  return with_ticks(sql, {.registry = registry});
}

struct Played {
  explicit Played(const Script& script, const std::string& sql = kLoad) : project(with_script(script, sql)) {}

  void push(std::int64_t time, std::int64_t n) { project.input<Tick>("Ticks").push({at(time), n}); }

  Project project;
  NumberRecorder out{project, "O"};
  Lines errors;
  Subscription failures = project.subscribe("ERRORS", [this](const Row& row) {
    errors.push_back(joined({row.text("statement"), row.text("errorMessage"), row.text("errorRow")}, " | "));
  });
};

void adds_up(ModuleContext& context) {
  const auto total = std::make_shared<std::int64_t>(0);
  context.on_row<Number>(
      "In1", [=, out = context.output<Number>("Out1"), step = context.parameter<std::int64_t>("step")](
                 const Number& row) { out.emit({* total += row.n * step}); });
  context.state<Number>(
      "total", [=](const ModuleOutput<Number>& saved) { saved.emit({*total}); },
      [=](const Number& saved) { *total = saved.n; });
}

/// A script in which a row with n >= 0 sets timer `n` to fire 10 seconds later, and one with n < 0 cancels
/// timer `-n`. A timer that fires emits 100 times its id plus the time in seconds.
Script timers(AtEnd at_end, std::optional<int> again_after = {}) {
  return [=](ModuleContext& context) {
    context.on_row<Number>("In1", [=, &context](const Number& row) {
      row.n < 0 ? context.cancel_timer(-row.n)
                : context.set_timer(row.n, context.now() + std::chrono::seconds(10), at_end);
    });
    context.on_timer([=, &context, out = context.output<Number>("Out1")](std::int64_t id) {
      out.emit({id * 100 + (context.now() - at(0)) / std::chrono::seconds(1)});
      if (again_after) context.set_timer(id, context.now() + std::chrono::seconds(*again_after), at_end);
    });
  };
}

TEST_CASE(
    "each load of a native module has its own object and parameters, and its readers follow it in order") {
  Played played(adds_up,
                "CREATE STREAM O (n long, note string, extra int DEFAULT 7);" + std::string(kLoad) +
                    "LOAD MODULE 'scripted' AS tens INPUT In1 = Ticks OUTPUT Out1 = O PARAMETERS step = 10;");
  std::string last;
  const auto rows = played.project.subscribe("O", [&](const Row& row) { last = row.json(); });
  played.push(1, 2);
  played.push(2, 3);
  CHECK(played.out.text() == "2 20 5 50");
  CHECK(last == R"({"n":50,"note":"none","extra":7})");
}

TEST_CASE("a native module is bound under the superset rule") {
  const std::string message = error_of([] {
    with_script(adds_up,
                "CREATE STREAM S (n int); LOAD MODULE 'scripted' AS m INPUT In1 = S PARAMETERS stop = 1;");
  });
  CHECK_CONTAINS(message, "column 'n' is int (<sql>:2), but must be long (<scripted>:1)");
  CHECK_CONTAINS(message, "did you mean 'step'?");
  CHECK_CONTAINS(error_of([] { with_script(adds_up, "LOAD MODULE 'scripted' AS m;"); }), "is not bound");
  CHECK_CONTAINS(error_of([] { with_script(adds_up, "LOAD MODULE 'script' AS m;"); }),
                 "the native modules are scripted");
}

TEST_CASE("a constructor that does not fit its declarations is an error at the LOAD") {
  const auto error_in = [](const Script& script) { return error_of([&] { with_script(script); }); };
  CHECK_CONTAINS(error_in([](ModuleContext&) {}),
                 "<sql>:2:27: error: the module 'scripted' cannot start: nothing reads its input In1");
  CHECK_CONTAINS(error_in([](ModuleContext& context) { context.output<Number>("Out2"); }),
                 "did you mean 'Out1'?");
  CHECK_CONTAINS(error_in([](ModuleContext& context) { context.output<Tick>("Out1"); }),
                 "member 'time' has no column");
  CHECK_CONTAINS(error_in([](ModuleContext& context) { context.parameter<double>("step"); }),
                 "parameter 'step' is long, and not double");
  CHECK_CONTAINS(error_in([](ModuleContext& context) { context.output<Number>("Out1").emit({}); }),
                 "only by on_row and on_timer");
  CHECK_CONTAINS(error_in([](ModuleContext& context) { context.set_timer(1, at(1)); }), "needs on_timer");
}

TEST_CASE("what a handler throws, a NULL that it cannot take and a broken constraint are row errors") {
  Played played(
      [](ModuleContext& context) {
        context.on_row<Number>("In1", [out = context.output<MaybeNumber>("Out1")](const Number& row) {
          if (row.n == 1) throw std::logic_error("not one");
          out.emit({row.n == 2 ? std::nullopt : std::optional(row.n)});
        });
      },
      "CREATE STREAM S AS SELECT NULLIF(n, 0) AS n FROM Ticks; LOAD MODULE 'scripted' AS m INPUT In1 = S "
      "OUTPUT Out1 = O;");
  for (const std::int64_t n : {0, 1, 2, 3}) played.push(1, n);
  CHECK(played.out.text() == "3");
  CHECK(played.errors ==
        Lines{R"(<sql>:2 | 'n' is NULL, but the struct's member is not a std::optional | {"n":null})",
              R"(<sql>:2 | not one | {"n":1})",
              R"(<sql>:2 | column 'n' of m/Out1 must not be NULL | {"n":null,"note":"none"})"});
}

TEST_CASE("a timer fires once the clock has passed it, by time and id, unless it was moved or cancelled") {
  Played played(timers(AtEnd::Drop));
  for (const std::int64_t id : {3, 1, 2, 4}) played.push(0, id);
  played.push(5, 2);
  played.push(10, -4);
  CHECK(played.out.text().empty());
  played.project.advance_to(at(16));
  CHECK(played.out.text() == "110 310 215");
}

TEST_CASE("at the end of input a timer fires if it is due or asks to, and cannot set a later one") {
  for (const AtEnd at_end : {AtEnd::Drop, AtEnd::Fire}) {
    Played played(timers(at_end, 1));
    played.push(0, 1);
    played.push(10, 2);
    played.project.finish();
    CHECK(played.out.text() == (at_end == AtEnd::Drop ? "110" : "110 220"));
  }
}

TEST_CASE("a timer that does not fire at the end of input does not move the clock") {
  Played played(timers(AtEnd::Drop));
  played.push(1, 1);
  played.project.finish();
  CHECK((played.project.now() == at(1)));
}

TEST_CASE("a timer that is set before there is a clock fires at the clock's first value") {
  Played played([](ModuleContext& context) {
    timers(AtEnd::Drop, 5)(context);
    context.set_timer(1, Timestamp());
  });
  played.project.advance_to(at(50));
  played.project.advance_to(at(61));
  CHECK(played.out.text() == "150 155 160");
}

TEST_CASE("timers that set each other with no time between them end in a row error") {
  Played played(timers(AtEnd::Drop, 0));
  played.push(0, 1);
  played.project.advance_to(at(11));
  CHECK(played.errors ==
        Lines{R"(<sql>:2 | timers of one time have set each other 1,000 times | {"timer":1})"});
}

TEST_CASE("a native module's state and timers are saved and restored") {
  for (const auto& [script, expected] : {std::pair{Script(adds_up), "6"}, {timers(AtEnd::Drop), "510"}}) {
    Played first(script);
    first.push(0, 5);
    Played second(script);
    second.project.restore(first.project.save());
    second.push(11, 1);
    CHECK(second.out.text() == expected);
  }
  Played other(adds_up, "LOAD MODULE 'scripted' AS m INPUT In1 = Ticks OUTPUT Out1 = O PARAMETERS step = 2;");
  CHECK_CONTAINS(error_of([&] { other.project.restore(Played(adds_up).project.save()); }), "m has changed");
}

struct Noting {
  static constexpr std::string_view kDeclarations =
      "CREATE INPUT STREAM In1 (n long);"
      "CREATE STREAM Made (n long, note string, notes string[]);"
      "CREATE OUTPUT STREAM Stamped AS SELECT now() AS time, * FROM Made;";

  Noting(ModuleContext& context, const Script& script) { script(context); }
};

struct Noted {
  std::int64_t n;
  std::string note;
  std::vector<std::string> notes;
};
WEIR_FIELDS(Noted, n, note, notes)

constexpr const char* kLoadNoting = "LOAD MODULE 'scripted' AS m INPUT In1 = Ticks;";

TEST_CASE("a native module's row is made only while something reads it, and is counted either way") {
  int made = 0;
  const Script script = [&](ModuleContext& context) {
    context.on_row<Number>("In1", [&, out = context.output<Number>("Made")](const Number& row) {
      out.emit_from([&] {
        ++made;
        return row;
      });
    });
  };
  const auto push = [](Project& project, std::int64_t n) { project.input<Tick>("Ticks").push({at(n), n}); };
  Project seldom_read = with_script<Noting>(script, kLoadNoting);
  push(seldom_read, 1);
  {
    const NumberRecorder late(seldom_read, "m/Stamped");
    push(seldom_read, 2);
    CHECK(late.text() == "2");
  }
  push(seldom_read, 3);
  CHECK(made == 1);

  Project always_read = with_script<Noting>(script, kLoadNoting);
  const NumberRecorder all(always_read, "m/Stamped");
  for (const std::int64_t n : {1, 2, 3}) push(always_read, n);
  CHECK(always_read.save() == seldom_read.save());

  Project failing = with_script<Noting>(
      script, std::string(kLoadNoting) + "CREATE STREAM Inverse AS SELECT 1 % n AS n FROM m.Stamped;");
  const Subscription errors = failing.subscribe("ERRORS", [](const Row&) {});
  push(failing, 0);
  CHECK(failing.counts().failed == 1);
}

TEST_CASE("emitted rows are copied, and their readers run in order after the handler, even one that throws") {
  std::string seen;
  bool throws = false;
  Project project = with_script<Noting>(
      [&](ModuleContext& context) {
        context.on_row<Number>("In1", [&, out = context.output<Noted>("Made")](const Number& row) {
          for (std::int64_t n = 0; n < row.n; ++n) {
            Noted noted{n, "a", {"b", "c"}};
            out.emit(noted);
            noted.note[0] = noted.notes[0][0] = '!';
          }
          seen += "| ";
          if (std::exchange(throws, true)) throw std::logic_error("after its rows");
        });
      },
      kLoadNoting);
  const Subscription errors = project.subscribe("ERRORS", [](const Row&) {});
  const Subscription rows = project.subscribe<Noted>("m/Stamped", [&](const Noted& row) {
    seen += std::to_string(row.n) + row.note + joined(row.notes, "") + " ";
  });
  for (const std::int64_t n : {1, 3, 0, 1}) project.input<Tick>("Ticks").push({at(1), n});
  CHECK(seen == "| 0abc | 0abc 1abc 2abc | | 0abc ");
}

struct TwoInputs : Scripted {
  using Scripted::Scripted;
  static constexpr std::string_view kDeclarations =
      "CREATE INPUT STREAM A (n long); CREATE INPUT STREAM B (n long);";
};

TEST_CASE("a module with no output runs, and its inputs receive a row in the order of their declarations") {
  std::string order;
  Project project = with_script<TwoInputs>(
      [&](ModuleContext& context) {
        context.on_row<Number>("B", [&](const Number&) { order += 'B'; });
        context.on_row<Number>("A", [&](const Number&) { order += 'A'; });
      },
      "LOAD MODULE 'scripted' AS m INPUT B = Ticks, A = Ticks;");
  project.input<Tick>("Ticks").push({});
  CHECK(order == "AB");
}

}  // namespace
}  // namespace weir::testing
