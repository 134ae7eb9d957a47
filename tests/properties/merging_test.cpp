// Checks how the fields of parent schemas and of UNION branches merge, against a model of the manual's merge
// table that works on types as text.
#include <fmt/core.h>

#include "properties/random.hpp"
#include "support/driver.hpp"
#include "support/messages.hpp"

namespace weir::testing {
namespace {

struct PlainType {
  std::string kind;
  /// A decimal's whole digits and scale, or a string's limit.
  int size = 0;
  int scale = 0;
  /// The text before and after the type, if it is inside a list or a tuple.
  std::pair<std::string, std::string> around = {};

  std::string text() const {
    const std::string sizes = kind == "decimal"               ? fmt::format("({},{})", size + scale, scale)
                              : kind == "string" && size != 0 ? fmt::format("({})", size)
                                                              : "";
    return around.first + kind + sizes + around.second;
  }
};

using Fields = std::vector<std::pair<std::string, PlainType>>;

std::optional<PlainType> merged(PlainType a, PlainType b) {
  const Lines numbers{"int", "long", "decimal", "double"};
  const auto rank = [&](const PlainType& type) {
    return std::ranges::find(numbers, type.kind) - numbers.begin();
  };
  if (rank(a) < rank(b)) std::swap(a, b);
  if (a.around != b.around || (a.kind != b.kind && rank(a) == std::ssize(numbers))) return std::nullopt;
  a.size = a.kind == "string" && (a.size == 0 || b.size == 0) ? 0 : std::max(a.size, b.size);
  a.scale = std::max(a.scale, b.scale);
  return a;
}

Fields random_fields(Random& random) {
  Lines names{"a", "b", "c", "A", "e", "f"};
  Fields fields;
  for (std::int64_t count = 1 + random.below(3); count > 0; --count) {
    const auto name = names.begin() + random.below(std::ssize(names));
    auto type =
        *name == "e" || random.one_in(12)
            ? random.one_of<PlainType>({{"string"}, {"string", 4}, {"string", 9}, {"string", 4}, {"bool"}})
            : random.one_of<PlainType>({{"int", 10},
                                        {"long", 19},
                                        {"double"},
                                        {"decimal", 3, 2},
                                        {"decimal", 1, 6},
                                        {"decimal", 15, 1},
                                        {"decimal", 2, 19}});
    if (*name == "c" || random.one_in(20)) type.around = {"", "[]"};
    if (*name == "f") type.around = {"(x ", ")"};
    fields.emplace_back(*name, type);
    names.erase(name);
  }
  return fields;
}

std::string schema_text(const Fields& fields) {
  Lines texts;
  for (const auto& [name, type] : fields) texts.push_back(name + " " + type.text());
  return fmt::format("({})", joined(texts));
}

/// Merges `more` into `all`, and returns the number of clashes. At a clash the earlier field stays.
std::size_t merge_into(Fields& all, const Fields& more) {
  std::size_t clashes = 0;
  for (const auto& [name, type] : more) {
    const auto earlier = std::ranges::find(all, name, &Fields::value_type::first);
    if (earlier == all.end()) {
      all.emplace_back(name, type);
    } else if (const auto wider = merged(earlier->second, type)) {
      earlier->second = *wider;
    } else {
      ++clashes;
    }
  }
  return clashes;
}

std::string merge_outcome(const std::string& sql) {
  MemoryLog log;
  try {
    const auto plan = compile({{{"main.sql", sql}}}, &log);
    return fmt::format("{} with {} warnings", Type::tuple(plan->schema_of(plan->stream_at("S", {}))).name(),
                       log.messages().size());
  } catch (const Error& error) {
    const std::string_view message = error.what();
    return message.find("in the parent P") != std::string::npos ||
                   message.find("of the UNION ALL is") != std::string::npos
               ? "a clash"
               : error.what();
  }
}

TEST_CASE("the fields of parent schemas, children and union branches merge as the merge table says") {
  std::map<std::string, int> seen;
  for (std::uint64_t seed = 0; seed < 600; ++seed) {
    Random random(seed);
    std::string declarations;
    Lines parents;
    Lines branches;
    Fields expected;
    std::size_t clashes = 0;
    for (std::int64_t i = random.below(3); i >= 0; --i) {
      const Fields fields = random_fields(random);
      declarations +=
          fmt::format("CREATE SCHEMA P{0} {1}; CREATE INPUT STREAM In{0} P{0};\n", i, schema_text(fields));
      parents.push_back(fmt::format("P{}", i));
      branches.push_back(fmt::format("SELECT * FROM In{}", i));
      clashes += merge_into(expected, fields);
    }
    const Fields own = random_fields(random);
    INFO("seed ", seed, "\n", declarations, schema_text(own));
    const auto unless_clash = [&](std::size_t warnings) {
      return clashes != 0 ? "a clash" : fmt::format("{} with {} warnings", schema_text(expected), warnings);
    };
    REQUIRE(merge_outcome(declarations + "CREATE STREAM S AS " + joined(branches, " UNION ALL BY NAME ")) ==
            unless_clash(0));
    const std::size_t warnings = merge_into(expected, own);
    REQUIRE(merge_outcome(fmt::format("{}CREATE INPUT STREAM S {} IMPLEMENTS {}", declarations,
                                      schema_text(own), joined(parents))) == unless_clash(warnings));
    ++seen[clashes != 0 ? "error" : warnings != 0 ? "warning" : "clean"];
  }
  for (const char* outcome : {"error", "warning", "clean"}) CHECK(seen[outcome] > 50);
}

}  // namespace
}  // namespace weir::testing
