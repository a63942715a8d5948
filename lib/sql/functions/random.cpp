// Random numbers and identifiers.
#include <random>

#include "sql/compiler/evaluator.hpp"
#include "sql/functions/families.hpp"
#include "sql/value/convert.hpp"

namespace ep::functions {
namespace {

std::uint64_t random_bits() {
  thread_local std::mt19937_64 engine = [] {
    std::random_device device;
    std::seed_seq seed{device(), device(), device(), device(), device(), device(), device(), device()};
    return std::mt19937_64{seed};
  }();
  return engine();
}

// The generator that the specification of java.util.Random prescribes, so that a seed gives Flink's numbers.
class JavaRandom {
 public:
  explicit JavaRandom(std::uint64_t seed) : state_(seed ^ kMultiplier) {}

  double fraction() {
    const std::int64_t high = next(26);
    return static_cast<double>((high << 27) + next(27)) * 0x1p-53;
  }

  std::int64_t below(std::int64_t bound) {
    if (bound < 1 || bound > kMaxInt) throw RecordError{"bound must be from 1 to 2147483647"};
    if ((bound & (bound - 1)) == 0) return (bound * next(31)) >> 31;
    while (true) {
      const std::int64_t bits = next(31);
      if (bits - (bits % bound) + bound - 1 <= kMaxInt) return bits % bound;
    }
  }

 private:
  static constexpr std::uint64_t kMultiplier = 0x5DEECE66D;
  static constexpr std::int64_t kMaxInt = 0x7FFFFFFF;
  static constexpr int kStateBits = 48;

  std::int64_t next(int bits) {
    state_ = ((state_ * kMultiplier) + 11) & ((std::uint64_t{1} << kStateBits) - 1);
    return static_cast<std::int64_t>(state_ >> (kStateBits - bits));
  }

  std::uint64_t state_;
};

// The numbers that follow from a constant seed, one for each event.
class Sequence final : public sql::Evaluator {
 public:
  Sequence(sql::Call& call, std::int64_t seed)
      : Evaluator(call.site),
        generator_(static_cast<std::uint64_t>(seed)),
        operands_(std::move(call.operands)) {}

  Value evaluate(const Event& event) override {
    if (operands_.size() == 1) return Value::real(generator_.fraction());
    const Value given = operands_[1].decoded(event);
    if (given.is_null()) return {};
    try {
      return Value::integer(generator_.below(
          coerce(given, Type::kInt, site().zone(), site().arena()).value_or(Value::integer(0)).as_integer()));
    } catch (const RecordError& error) {
      site().fail(error.what() + sql::show_operands(std::span{operands_}.last(1), {&given, 1}));
    }
  }

 private:
  JavaRandom generator_;
  std::vector<sql::Operand> operands_;
};

// A constant seed starts one sequence. A seed that varies starts a new one for each event.
template <std::size_t SeededCount>
std::unique_ptr<sql::Evaluator> follow_constant_seed(sql::Call& call) {
  if (call.operands.size() != SeededCount) return nullptr;
  const std::optional<Value> seed = call.operands.front().constant;
  return seed && !seed->is_null() ? std::make_unique<Sequence>(call, seed->as_integer()) : nullptr;
}

JavaRandom generator_for(Arguments args, bool seeded) {
  return JavaRandom{seeded ? static_cast<std::uint64_t>(args.integer(0)) : random_bits()};
}

Value uuid(Arguments args) {
  constexpr std::string_view kLayout = "xxxxxxxx-xxxx-4xxx-yxxx-xxxxxxxxxxxx";
  constexpr std::string_view kDigits = "0123456789abcdef";
  Buffer& out = args.scratch();
  for (const char place : kLayout) {
    if (place == 'x') {
      out.push_back(kDigits[random_bits() % 16]);
    } else {
      out.push_back(place == 'y' ? kDigits[8 + (random_bits() % 4)] : place);
    }
  }
  return args.keep(out.view());
}

}  // namespace

void add_random(Registry& registry) {
  registry.add({
      .name = "RAND",
      .parameters = {{"seed", Type::kInt, kOptional}},
      .returns = Type::kDouble,
      .deterministic = false,
      .summary = "A number from 0 up to, but not including, 1. A constant seed gives the same sequence in "
                 "every run.",
      .examples = {{"RAND() < 1", "true"}, {"RAND(42)", "0.7275636800328681"}},
      .body = [](Arguments args) { return Value::real(generator_for(args, args.has(0)).fraction()); },
      .specialize = follow_constant_seed<1>,
  });
  registry.add({
      .name = "RAND_INTEGER",
      .syntax = "RAND_INTEGER([seed,] bound)",
      .parameters = {{"each argument", Type::kInt}, {"each argument", Type::kInt, kOptional}},
      .returns = Type::kInt,
      .deterministic = false,
      .summary = "An integer from 0 up to, but not including, bound. A constant seed gives the same sequence "
                 "in every run.",
      .examples = {{"RAND_INTEGER(6) BETWEEN 0 AND 5", "true"}, {"RAND_INTEGER(42, 100)", "30"}},
      .body =
          [](Arguments args) {
            return Value::integer(generator_for(args, args.has(1)).below(args.integer(args.size() - 1)));
          },
      .specialize = follow_constant_seed<2>,
  });
  registry.add({
      .name = "UUID",
      .returns = Type::kString,
      .deterministic = false,
      .summary = "A new random UUID (version 4).",
      .examples = {{"CHAR_LENGTH(UUID())", "36"}, {"UUID() = UUID()", "false"}},
      .body = uuid,
  });
}

}  // namespace ep::functions
