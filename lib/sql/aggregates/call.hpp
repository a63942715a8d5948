// A call of an aggregate in an expression, with its DISTINCT and its FILTER.
//
//   std::optional<sql::Binding> bind_call(const sql::Node& node) override {
//     if (!aggregates::is_call(node)) return std::nullopt;
//     auto call = std::make_shared<aggregates::Call>(node, compiler, label, text, zone);
//     ...
//       aggregates::Fold fold{*call};
//       for (const Event& event : events) fold.add(event);
//       return fold.result(arena);
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "sql/aggregates/aggregate.hpp"
#include "sql/compiler/expression.hpp"

namespace ep::aggregates {

// Whether `node` is a call of an aggregate, with or without a FILTER.
bool is_call(const sql::Node& node);

// For a call of what is neither a function in `functions` nor an aggregate: throws a Diagnostic if its name
// is close to an aggregate's.
void refuse_misspelt_call(const sql::Node& node, const sql::Registry& functions);

// Holds working memory, so each thread needs its own.
class Call {
 public:
  // `node` passes is_call(), and its spans lie in `text`. Its arguments and its condition are compiled with
  // `compiler`. Throws Diagnostic or UsageError.
  Call(const sql::Node& node, const sql::Compiler& compiler, std::string_view label, std::string_view text,
       calendar::Zone zone);

  FullType type() const { return type_; }
  std::string_view name() const { return aggregate_->signature.name; }
  bool is_distinct() const { return is_distinct_; }
  // As it was written.
  const std::string& text() const { return text_; }
  Factory factory(Extent extent) const;
  Context& context() { return context_; }

  // Sets the `value` and the `key` of `sample`, which die with the event or at the next call. Returns false
  // if the aggregate skips the event. Throws RecordError for a value that it cannot take.
  bool read(const Event& event, Sample& sample);
  // Whether the sample is a bad value if its window holds a number, as "n/a" is for MAX.
  bool is_bad_among_numbers(const Sample& sample) const {
    return may_mix_types_ && !is_number(sample.key.type()) && !spells_number(sample.key);
  }
  bool may_mix_types() const { return may_mix_types_; }
  // Whether read() rejects every event that has such a sample for `other`, as SUM(x) does for MAX(x).
  bool rejects_text_in(const Call& other) const {
    return aggregate_->needs_number && inputs_ == other.inputs_;
  }
  // The cause for rejecting the event of such a sample.
  std::string describe_bad_among_numbers(const Sample& sample) const;
  // False if partial results could give another result than the events would: of 1 and 1.0, SUM(DISTINCT x)
  // takes whichever it is given first.
  bool can_combine() const { return !is_distinct_ || !aggregate_->reads_value; }
  bool ignores_order() const { return aggregate_->ignores_order; }
  // Whether read() gives the same samples as that of `other`, as for MIN(x) and MAX(x).
  bool reads_like(const Call& other) const;
  // Dies at the next use of this call or of the accumulator. Throws RecordError.
  Value result(Accumulator& accumulator);

 private:
  void check_argument(const sql::Node& node, const sql::Parameter& parameter,
                      const sql::Expression& argument) const;
  void configure(const sql::Node& node, const sql::Parameter& parameter, const sql::Expression& argument);
  bool spells_number(Value text) const;
  [[noreturn]] void fail(const RecordError& error) const;

  const Aggregate* aggregate_;
  std::string label_;
  std::string text_;
  std::string inputs_;  // The trees of the arguments that are read, and of the condition.
  std::optional<sql::Expression> filter_;
  std::optional<sql::Expression> value_;
  std::optional<sql::Expression> key_;
  bool is_distinct_ = false;
  bool may_mix_types_ = false;
  FullType type_;
  Context context_;
  Buffer identity_;
};

// Works out a call over a list of events, which are added in order.
class Fold {
 public:
  explicit Fold(Call& call);

  // Throws RecordError.
  void add(const Event& event);
  // Lies wholly in `arena`, and may be a kJson. Throws RecordError.
  Value result(Arena& arena);

 private:
  Call& call_;
  Accumulators accumulators_;
  std::uint64_t count_ = 0;
};

}  // namespace ep::aggregates
