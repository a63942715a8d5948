// COUNT and APPROX_COUNT_DISTINCT. A count is loose, so that one divided by another is not truncated.
#include "core/base/hash.hpp"
#include "sql/aggregates/aggregate.hpp"
#include "sql/aggregates/distinct.hpp"
#include "sql/aggregates/hyperloglog.hpp"
#include "sql/aggregates/invertible.hpp"
#include "sql/value/key.hpp"

namespace ep::aggregates {
namespace {

class Count {
 public:
  void add(Value /*value*/, int sign) { count_ += sign; }
  void subtract(const Count& other) { count_ -= other.count_; }
  Value result(Context& /*context*/) const { return Value::bigint(count_).loose(); }
  void save(StateWriter& out) const { out.number(count_); }
  void merge(StateReader& in) { count_ += static_cast<std::int64_t>(in.number()); }

 private:
  std::int64_t count_ = 0;
};

struct Cardinality : HyperLogLog {
  void add(Value coupon, int /*sign*/) { raise(static_cast<Coupon>(coupon.as_integer())); }
  Value result(Context& /*context*/) const { return Value::bigint(estimate()).loose(); }
};

class SlidingCardinality final : public Accumulator {
 public:
  void add(const Sample& sample, Context& /*context*/) override {
    sketch_.add(static_cast<HyperLogLog::Coupon>(sample.value.as_integer()), sample.pane);
  }
  void expire(Pane first_kept, Context& /*context*/) override { sketch_.expire(first_kept); }
  Value result(Context& /*context*/) override { return Value::bigint(sketch_.estimate()).loose(); }
  void save(StateWriter& out) const override { sketch_.save(out); }
  void merge(StateReader& in, Context& /*context*/) override { sketch_.merge(in); }

 private:
  SlidingHyperLogLog sketch_;
};

bool prepare_coupon(Sample& sample, Arena& arena) {
  if (sample.value.is_null()) return false;
  thread_local Buffer key;
  key.clear();
  append_key(key, sample.value, arena);
  sample.value = Value::bigint(HyperLogLog::coupon_of(hash_bytes(key.view())));
  return true;
}

Factory cardinality_factory(Extent extent) {
  return extent == Extent::kGrowing ? kFactory<Growing<Cardinality>> : kFactory<SlidingCardinality>;
}

}  // namespace

std::vector<Aggregate> counts() {
  return {
      {
          .signature = {.name = "COUNT",
                        .syntax = "COUNT(*)\nCOUNT(x)",
                        .parameters = {{"x", Type::kAny, sql::kOptional}},
                        .returns = Type::kBigint,
                        .summary = "The number of events, or of those in which x is not NULL.",
                        .examples = {{"COUNT(*)", "5"},
                                     {"COUNT(price)", "4"},
                                     {"COUNT(DISTINCT item)", "3"},
                                     {"100 * COUNT(*) FILTER (WHERE price > 5) / COUNT(price)", "25.0"}}},
          .prepare = prepare_any,
          .factory = invertible<Count>,
          .distinct_factory = invertible_distinct<Count>,
          .reads_value = false,
          .ignores_order = true,
      },
      {
          .signature = {.name = "APPROX_COUNT_DISTINCT",
                        .parameters = {{"x"}},
                        .returns = Type::kBigint,
                        .summary =
                            "An estimate of COUNT(DISTINCT x) that does not keep the values. Its "
                            "standard error is 0.8%, and it is the same on every run. It takes at most "
                            "64 KiB. A sliding window also notes what expires when, which takes a few "
                            "megabytes for a large count in a hop, and about ten in a rolling window.",
                        .examples = {{"APPROX_COUNT_DISTINCT(item)", "3"}}},
          .prepare = prepare_coupon,
          .factory = cardinality_factory,
          .ignores_order = true,
      },
  };
}

}  // namespace ep::aggregates
