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
  void restore(StateReader& in) { count_ = static_cast<std::int64_t>(in.number()); }

 private:
  std::int64_t count_ = 0;
};

struct Cardinality : HyperLogLog {
  void add(Value coupon, int sign) { set(static_cast<Coupon>(coupon.as_integer()), sign > 0); }
  Value result(Context& /*context*/) const { return Value::bigint(estimate()).loose(); }
};

// The coupon is also the key, so that a sliding window knows when the last sample with it has left.
bool prepare_coupon(Sample& sample, Arena& arena) {
  if (sample.value.is_null()) return false;
  thread_local Buffer key;
  key.clear();
  append_key(key, sample.value, arena);
  const HyperLogLog::Coupon coupon = HyperLogLog::coupon_of(hash_bytes(key.view()));
  sample.value = Value::bigint(coupon);
  sample.key = Value::bytes(arena.keep({reinterpret_cast<const char*>(&coupon), sizeof coupon}));
  return true;
}

Factory cardinality_factory(Extent extent) {
  return extent == Extent::kGrowing ? kFactory<Growing<Cardinality>> : kFactory<SlidingDistinct<Cardinality>>;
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
      },
      {
          .signature = {.name = "APPROX_COUNT_DISTINCT",
                        .parameters = {{"x"}},
                        .returns = Type::kBigint,
                        .summary =
                            "An estimate of COUNT(DISTINCT x) that does not keep the values. Its "
                            "standard error is 0.8%, and it is the same on every run. It takes at most "
                            "64 KiB, or a few megabytes in a hopping or rolling window.",
                        .examples = {{"APPROX_COUNT_DISTINCT(item)", "3"}}},
          .prepare = prepare_coupon,
          .factory = cardinality_factory,
      },
  };
}

}  // namespace ep::aggregates
