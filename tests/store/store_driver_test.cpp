// Two projects share a table through the smallest store that meets the contract of StoreDriver.
#include <deque>

#include "project/compile.hpp"
#include "project/executor.hpp"
#include "support/memory_file_system.hpp"
#include "support/memory_log.hpp"
#include "support/messages.hpp"
#include "support/row_text.hpp"

namespace weir::testing {
namespace {

/// A store for a single table, whose key is its first column and a string.
class InMemoryStore final : public StoreDriver {
 public:
  std::unique_ptr<StoreLink> open(const std::string& /*table*/, const RowLayout& layout,
                                  std::span<const std::size_t> /*key_columns*/) override {
    return std::make_unique<Link>(*this, layout);
  }

  void forget_changes() { first_kept_ = log_.size(); }
  int conflicts = 0;

 private:
  struct Commit {
    std::vector<Value> values;
    bool removes;
  };

  class Link final : public StoreLink {
   public:
    Link(InMemoryStore& store, const RowLayout& layout) : store_(store), layout_(layout) {}

    void connect(HealthBoard& /*health*/, std::function<void()> /*on_changes*/) override {}
    void begin_shutdown() override {}

    bool commit(const StoreWrite& write, Replica& replica) override {
      REQUIRE(write.number == ++writes_);
      const std::vector<Value> values = layout_.read(write.row);
      Version& version = store_.versions_[std::get<std::string>(values[0])];
      const bool is_applied = version == write.expected;
      if (is_applied) {
        store_.log_.push_back({values, write.removes});
        version = write.removes ? kNoVersion : store_.log_.size();
      } else {
        ++store_.conflicts;
      }
      poll(replica);
      return is_applied;
    }

    void poll(Replica& replica) override {
      if (seen_ < store_.first_kept_) reload(replica);
      for (; seen_ < store_.log_.size(); ++seen_)
        replica.apply(
            {row_of(layout_, store_.log_[seen_].values).data(), store_.log_[seen_].removes, seen_ + 1});
    }

   private:
    void reload(Replica& replica) {
      std::deque<std::vector<std::byte>> bytes;
      std::vector<StoreChange> rows;
      for (const auto& [key, version] : store_.versions_) {
        if (version != kNoVersion)
          rows.push_back({.row = bytes.emplace_back(row_of(layout_, store_.log_[version - 1].values)).data(),
                          .version = version});
      }
      replica.reload(rows);
      seen_ = store_.log_.size();
    }

    InMemoryStore& store_;
    const RowLayout& layout_;
    std::size_t seen_ = 0;
    std::uint64_t writes_ = 0;
  };

  std::deque<Commit> log_;
  std::map<std::string, Version> versions_;
  std::size_t first_kept_ = 0;
};

class Desk final : RowReceiver {
 public:
  explicit Desk(const std::shared_ptr<InMemoryStore>& store)
      : executor_(compiled(), {.stores = {{"shared", store}}}, log_) {
    moves().subscribe(*this);
  }

  Lines fill(const std::string& symbol, const Value& quantity) {
    const Executor::Port& port =
        executor_.port(executor_.plan().input_of(executor_.plan().stream_at("Fills", {}), {}));
    executor_.push(port, row_of(port.layout, {symbol, quantity}).data(), {});
    return std::exchange(moves_, {});
  }

  Lines poll() {
    executor_.change_table(0, [](StoredTable& table) { table.poll(); });
    return std::exchange(moves_, {});
  }

 private:
  std::shared_ptr<const plan::Plan> compiled() {
    MemoryFileSystem files({});
    return compile_standalone({.project = "main",
                               .module = std::make_shared<const SourceFile>("main.sql", R"(
      CREATE INPUT STREAM Fills (symbol string, quantity long);
      CREATE TABLE Positions (symbol string KEY, position long) STORE shared;
      INSERT INTO Positions SELECT * FROM Fills WHERE quantity IS NOT NULL
        ON CONFLICT DO UPDATE SET position = position + excluded.position;
      DELETE FROM Positions p USING Fills f WHERE quantity IS NULL AND p.symbol = f.symbol;
      CREATE OUTPUT STREAM Moves AS SELECT storeName, key, old.position AS was, new.position FROM CHANGES(Positions);)"),
                               .stores = {"shared"}},
                              files, log_);
  }

  StreamOperator& moves() const { return executor_.graph().stream(executor_.plan().stream_at("Moves", {})); }
  void receive(const std::byte* row) override { moves_.push_back(row_text(moves().layout(), row)); }

  MemoryLog log_;
  Executor executor_;
  Lines moves_;
};

struct TwoDesks {
  std::shared_ptr<InMemoryStore> store = std::make_shared<InMemoryStore>();
  Desk a{store};
  Desk b{store};
};

TEST_CASE_FIXTURE(
    TwoDesks, "a write that conflicts starts again from what the other wrote, and both see every commit") {
  CHECK(a.fill("IBM", 100) == Lines{"shared|IBM|NULL|100"});
  CHECK(b.fill("IBM", 5) == Lines{"shared|IBM|NULL|100", "shared|IBM|100|105"});
  CHECK(a.fill("IBM", {}) == Lines{"shared|IBM|100|105", "shared|IBM|105|NULL"});
  CHECK(b.fill("IBM", 1) == Lines{"shared|IBM|105|NULL", "shared|IBM|NULL|1"});
  CHECK(store->conflicts == 3);
  CHECK(a.poll() == Lines{"shared|IBM|NULL|1"});
  CHECK(a.poll().empty());
}

TEST_CASE_FIXTURE(TwoDesks, "a replica that has missed changes reloads, and emits the differences") {
  for (const char* symbol : {"gone", "moved", "same"}) a.fill(symbol, 1);
  b.poll();
  a.fill("gone", {});
  for (const char* symbol : {"moved", "moved", "new"}) a.fill(symbol, 1);
  store->forget_changes();
  CHECK(b.poll() == Lines{"shared|gone|1|NULL", "shared|moved|1|3", "shared|new|NULL|1"});
}

}  // namespace
}  // namespace weir::testing
