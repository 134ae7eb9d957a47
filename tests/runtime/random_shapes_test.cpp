#include <algorithm>
#include <array>
#include <numeric>
#include <random>

#include "runtime/run_fixture.hpp"

namespace weir::testing {
namespace {

struct Row {
  int second;
  int id;
  /// The index of the input through which the row came.
  std::size_t via = 0;
};

/// What feeds one input: a source, or one of the two outputs of an earlier project.
struct Supply {
  std::optional<std::size_t> publisher;
  bool takes_picked = false;
  std::size_t source = 0;
};

struct Node {
  std::vector<Supply> inputs;
  /// Ids that are multiples of the divisor go to `Picked`, and the others to `Rest`. With 1, `Rest` is
  /// silent.
  int divisor;
  int max_delay;
};

struct Shape {
  /// Publishers come first.
  std::vector<Node> nodes;
  std::vector<std::vector<Row>> sources;
  /// The place of each project in the config.
  std::vector<std::size_t> places;
};

/// Random numbers that, unlike those of the standard distributions, are the same with every standard library.
class Dice {
 public:
  explicit Dice(unsigned seed) : engine_(seed) {}

  int below(std::size_t bound) { return static_cast<int>(engine_() % bound); }

  std::vector<std::size_t> permutation(std::size_t size) {
    std::vector<std::size_t> numbers(size);
    std::iota(numbers.begin(), numbers.end(), 0);
    for (std::size_t i = 1; i < size; ++i) std::swap(numbers[i], numbers[below(i + 1)]);
    return numbers;
  }

 private:
  std::mt19937 engine_;
};

Shape random_shape(Dice& dice) {
  Shape shape;
  shape.nodes.resize(3 + dice.below(4));
  for (std::size_t index = 0; index < shape.nodes.size(); ++index) {
    Node& node = shape.nodes[index];
    node = {std::vector<Supply>(1 + dice.below(3)), 1 + dice.below(3), dice.below(4) == 0 ? 3 : 0};
    for (Supply& supply : node.inputs) {
      if (index != 0 && dice.below(4) != 0) {
        supply = {dice.below(index), dice.below(2) == 0};
      } else {
        supply.source = shape.sources.size();
        shape.sources.emplace_back(dice.below(40));
      }
    }
  }
  int id = 0;
  for (std::vector<Row>& rows : shape.sources) {
    int second = 0;
    for (Row& row : rows) row = {second += dice.below(3) == 0 ? 1 : 0, id++};
  }
  const std::vector<std::size_t> listed = dice.permutation(shape.sources.size());
  for (Node& node : shape.nodes) {
    for (Supply& supply : node.inputs) supply.source = listed[supply.source];
  }
  shape.places = dice.permutation(shape.nodes.size());
  return shape;
}

/// What each project sees, worked out with whole lists on one thread.
std::vector<std::string> model_outputs(const Shape& shape) {
  std::vector<std::vector<Row>> seen;
  std::vector<std::size_t> first_sources;
  std::vector<std::string> outputs;
  for (const Node& node : shape.nodes) {
    // The merge order: the time, the first source upstream, the publisher's place in the config, the row's
    // index in its supply, and the input.
    std::map<std::tuple<int, std::size_t, std::size_t, std::size_t, std::size_t>, Row> ordered;
    std::size_t first_source = shape.sources.size();
    for (std::size_t via = 0; via < node.inputs.size(); ++via) {
      const auto& [publisher, takes_picked, source] = node.inputs[via];
      const std::vector<Row>& rows = publisher ? seen[*publisher] : shape.sources[source];
      const std::size_t priority = publisher ? first_sources[*publisher] : source;
      first_source = std::min(first_source, priority);
      for (std::size_t at = 0; at < rows.size(); ++at) {
        const Row row{rows[at].second, rows[at].id, via};
        if (publisher && takes_picked != (row.id % shape.nodes[*publisher].divisor == 0)) continue;
        ordered.emplace(std::tuple{row.second, priority, publisher ? shape.places[*publisher] : 0, at, via},
                        row);
      }
    }
    first_sources.push_back(first_source);
    seen.emplace_back();
    outputs.emplace_back("clock,id,via\n");
    for (const auto& [order, row] : ordered) {
      seen.back().push_back(row);
      outputs.back() += fmt::format("{},{},{}\n", second_text(row.second), row.id, row.via);
    }
  }
  return outputs;
}

/// Rough shapes have what the model leaves out: windows, and rows that are late or unreadable.
enum class Texture { Plain, Rough };

class ShapeRun : RunFixture {
 public:
  ShapeRun(const Shape& shape, Texture texture, Dice& dice)
      : shape_(shape), is_rough_(texture == Texture::Rough), dice_(dice), fed_streams_(shape.sources.size()) {
    for (std::size_t place = 0; place < shape.places.size(); ++place)
      add_node(std::ranges::find(shape.places, place) - shape.places.begin());
    for (std::size_t source = 0; source < shape.sources.size(); ++source)
      add_source(fed_streams_[source], csv_of(shape.sources[source]));
  }

  std::vector<std::string> outputs(const ChannelSize& size) {
    CHECK(run(size).failures == Lines{});
    std::vector<std::string> texts(shape_.nodes.size());
    for (std::size_t index = 0; index < texts.size(); ++index) texts[index] = folder.read(output_file(index));
    return texts;
  }

 private:
  static std::string output_file(std::size_t index) { return fmt::format("p{}.csv", index); }

  void add_node(std::size_t index) {
    const Node& node = shape_.nodes[index];
    std::string keys = fmt::format("max_delay = '{}s'\n", node.max_delay);
    if (is_rough_ && dice_.below(2) == 0) keys += "late = 'accept'\n";
    for (std::size_t via = 0; via < node.inputs.size(); ++via) {
      const auto& [publisher, takes_picked, source] = node.inputs[via];
      if (publisher) {
        keys += fmt::format("bindings.In{} = 'weir:/p{}/{}'\n", via, *publisher,
                            takes_picked ? "Picked" : "Rest");
      } else {
        fed_streams_[source] = fmt::format("p{}/In{}", index, via);
      }
    }
    add_project(fmt::format("p{}", index), module_of(node), keys);
    add_sink(fmt::format("p{}/Seen", index), output_file(index));
  }

  std::string module_of(const Node& node) const {
    std::string sql;
    std::vector<std::string> branches;
    for (std::size_t via = 0; via < node.inputs.size(); ++via) {
      sql += fmt::format("CREATE INPUT STREAM In{} (time timestamp, id long) TIME time;\n", via);
      branches.push_back(fmt::format("SELECT now() AS clock, id, {0} AS via FROM In{0}", via));
      if (is_rough_) branches.push_back(fmt::format("SELECT now(), id, -1 FROM In{}.REJECT", via));
    }
    return sql +
           fmt::format(
               "CREATE OUTPUT STREAM Seen AS {0};\n"
               "CREATE OUTPUT STREAM Picked AS SELECT clock AS time, id FROM Seen WHERE id % {1} = 0;\n"
               "CREATE OUTPUT STREAM Rest AS {2};",
               joined(branches, " UNION ALL "), node.divisor,
               is_rough_
                   ? "SELECT window_start AS time, last(id) AS id FROM Seen GROUP BY TUMBLE(2 SECONDS)"
                   : fmt::format("SELECT clock AS time, id FROM Seen WHERE id % {} <> 0", node.divisor));
  }

  std::string csv_of(const std::vector<Row>& rows) {
    std::string csv = "time,id\n";
    for (const Row& row : rows) {
      const bool is_spoilt = is_rough_ && dice_.below(5) == 0;
      const std::string time = !is_spoilt            ? second_text(row.second)
                               : dice_.below(3) == 0 ? "never"
                                                     : second_text(row.second - dice_.below(6));
      csv += fmt::format("{},{}\n", time, row.id);
    }
    return csv;
  }

  const Shape& shape_;
  bool is_rough_;
  Dice& dice_;
  std::vector<std::string> fed_streams_;
};

constexpr unsigned kSeeds = 15;
constexpr std::array<ChannelSize, 4> kSizes{{kTinyChannels, kTinyChannels, {3, 2}, {}}};

TEST_CASE("any graph of projects merges its rows as the model does, with channels of any size") {
  for (unsigned seed = 0; seed < kSeeds; ++seed) {
    CAPTURE(seed);
    Dice dice(seed);
    const Shape shape = random_shape(dice);
    const Lines expected = model_outputs(shape);
    ShapeRun shape_run(shape, Texture::Plain, dice);
    for (const ChannelSize& size : kSizes) REQUIRE(shape_run.outputs(size) == expected);
  }
}

TEST_CASE("windows, late rows and rejects give the same bytes every time, with channels of any size") {
  for (unsigned seed = kSeeds; seed < 2 * kSeeds; ++seed) {
    CAPTURE(seed);
    Dice dice(seed);
    const Shape shape = random_shape(dice);
    ShapeRun shape_run(shape, Texture::Rough, dice);
    const Lines first = shape_run.outputs({});
    for (const ChannelSize& size : kSizes) REQUIRE(shape_run.outputs(size) == first);
  }
}

}  // namespace
}  // namespace weir::testing
