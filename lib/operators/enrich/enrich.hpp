// Adds to each event what a look-up finds for it. Events wait for their answers in order, and watermarks wait
// among them.
#pragma once

#include <atomic>
#include <deque>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "connect/lookup/lookup.hpp"
#include "core/engine/operator.hpp"
#include "core/json/edit.hpp"
#include "operators/common/members.hpp"
#include "sql/compiler/expression.hpp"

namespace ep::operators {

class Enrich final : public Operator {
 public:
  enum class Missing { kKeep, kDrop, kReject };
  struct Options {
    std::string name;
    std::string label;                // The option that the values come from.
    std::vector<std::string> values;  // Expressions for what is looked up.
    Missing missing = Missing::kKeep;
  };
  using OpenLookup = std::function<std::unique_ptr<lookup::Lookup>()>;

  // `open` may take long, so it is called only once the expressions have compiled.
  Enrich(const Options& options, const sql::Language& language, const OpenLookup& open);

  const json::Projection& projection() const override { return projection_; }
  json::Usage carries(const json::Usage& of_results) const override { return of_results; }
  void on_start(const StreamInfo& info, Output& out) override;
  void on_event(const Event& event, ProcessingTime now, Output& out) override;
  void on_watermark(Mark mark, ProcessingTime now, Output& out) override;
  void on_idle(Mark mark, ProcessingTime now, Output& out) override;
  void flush(Output& out) override;
  void say_totals(Output& out) const override;
  void report(Stats& stats) const override;
  std::unique_ptr<Operator> replicate() const override;

 private:
  struct Waiting {
    enum class Kind { kEvent, kWatermark, kIdle };

    Kind kind = Kind::kEvent;
    EventTime time;  // Of a watermark or an idle record.
    StoredEvent event;
  };
  // Each replica counts in its own, and the first reads them all.
  struct alignas(64) Counts {
    std::atomic<std::uint64_t> found = 0;
    std::atomic<std::uint64_t> missing = 0;
  };

  void evaluate(const Event& event);
  void write(const Event& event, std::string_view answer, Output& out);
  void write_oldest(Output& out);
  void add_mark(Waiting::Kind kind, EventTime time, Output& out);
  void write_deferred(const StoredEvent& stored, Output& out);
  std::string_view take_answer(const Event& event, Output& out);
  std::string show_values(const Event& event);
  std::uint64_t total(std::atomic<std::uint64_t> Counts::* counter) const;

  Options options_;
  sql::Language language_;
  json::Projection projection_;
  std::vector<sql::Expression> expressions_;
  MemberName name_;
  json::Slot old_value_;
  json::Editor replacer_;
  std::unique_ptr<lookup::Lookup> lookup_;

  std::deque<Waiting> waiting_;
  std::size_t waiting_bytes_ = 0;
  // This replica's come first.
  mutable std::vector<std::shared_ptr<Counts>> counts_{std::make_shared<Counts>()};
  std::string first_miss_;

  std::vector<Value> values_;
  json::Fields fields_;
  Buffer result_;
};

}  // namespace ep::operators
