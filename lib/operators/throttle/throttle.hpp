// ep-throttle: lets so many events through in any window of time.
#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <string>

#include "core/base/ring.hpp"
#include "operators/common/clocked.hpp"
#include "operators/common/keyed_list.hpp"
#include "sql/compiler/expression.hpp"

namespace ep::operators {

class Throttle final : public ClockedOperator {
 public:
  struct Options {
    std::string rate;
    std::optional<std::string> class_name;
    std::optional<std::string> dimensions;
    std::string cardinality = "1000";
    Duration per = std::chrono::seconds{1};
    std::optional<Port> overflow;
    Clock clock = Clock::kAutomatic;
    std::uint64_t max_state = std::numeric_limits<std::uint64_t>::max();
  };

  // Throws UsageError.
  Throttle(const Options& options, const sql::Language& language);

  const json::Projection& projection() const override { return projection_; }
  void say_totals(Output& out) const override;
  void report(Stats& stats) const override;

 private:
  // When events passed, oldest first.
  using Window = Ring<Instant>;

  struct Class {
    KeyedList<Window> windows;  // By dimensions, least recently used first.
    std::uint64_t passed = 0;
    std::uint64_t overflowed = 0;
  };

  // An expression for a whole number, worked out once if it is constant.
  class Limit {
   public:
    Limit(sql::Expression expression, std::int64_t least);
    std::uint64_t of(const Event& event) const { return constant_ ? *constant_ : evaluate(event); }

   private:
    std::uint64_t evaluate(const Event& event) const;

    sql::Expression expression_;
    std::int64_t least_;
    std::optional<std::uint64_t> constant_;
  };

  void process(const Event& event, Output& out) override;
  void save_state(StateWriter& out) const override;
  void restore_state(StateReader& in) override;

  std::string_view class_name_of(const Event& event);
  std::string_view dimensions_of(const Event& event);
  Class& class_named(std::string_view name);
  Window& window_for(Class& owner, std::string_view dimensions, std::uint64_t cardinality);
  void forget_oldest_window(Class& owner);
  void record_pass(Window& window, Instant time);
  std::uint64_t overflowed() const;
  [[noreturn]] void fail_for_size() const;

  Options options_;
  json::Projection projection_;
  Limit rate_;
  Limit cardinality_;
  std::optional<sql::Expression> class_name_;
  std::optional<sql::Expression> dimensions_;
  Buffer name_;
  Buffer key_;

  KeyedList<Class> classes_;  // In order of appearance.
  std::uint64_t bytes_ = 0;
};

}  // namespace ep::operators
