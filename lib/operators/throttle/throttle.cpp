#include "operators/throttle/throttle.hpp"

#include <fmt/format.h>

#include "core/base/size.hpp"
#include "core/base/text.hpp"
#include "sql/value/convert.hpp"
#include "sql/value/key.hpp"
#include "sql/value/text.hpp"

namespace ep::operators {
namespace {

constexpr std::string_view kDefaultClass = "default";

std::size_t window_bytes(std::string_view dimensions, const Ring<Instant>& window) {
  return KeyedList<Ring<Instant>>::kItemBytes + dimensions.size() + window.capacity() * sizeof(Instant);
}

}  // namespace

Throttle::Limit::Limit(sql::Expression expression, std::int64_t least)
    : expression_(std::move(expression)), least_(least) {
  try {
    if (expression_.is_constant()) constant_ = evaluate({});
  } catch (const RecordError& error) {
    throw UsageError{error.what()};
  }
}

std::uint64_t Throttle::Limit::evaluate(const Event& event) const {
  const Value value = expression_.evaluate(event);
  const std::optional<Value> number = coerce(value, Type::kBigint, {}, expression_.arena());
  if (!number || number->is_null() || number->as_integer() < least_) {
    throw RecordError{
        fmt::format("{} needs a whole number from {} up, not {}", expression_.label(), least_, show(value))};
  }
  return static_cast<std::uint64_t>(number->as_integer());
}

Throttle::Throttle(const Options& options, const sql::Language& language)
    : ClockedOperator(options.clock),
      options_(options),
      rate_(sql::Compiler{language, projection_}.expression("--rate", options.rate), 0),
      cardinality_(sql::Compiler{language, projection_}.expression("--cardinality", options.cardinality), 1) {
  if (options.per <= Duration::zero()) throw UsageError{"--per must be longer than 0"};
  const sql::Compiler compiler{language, projection_};
  if (options.class_name) class_name_ = compiler.expression("--class", *options.class_name);
  if (options.dimensions) {
    dimensions_ = compiler.expression("--dimensions", *options.dimensions);
    dimensions_->refuse_constant();
  }
}

void Throttle::process(const Event& event, Output& out) {
  const std::string_view name = class_name_of(event);
  const std::uint64_t rate = rate_.of(event);
  const std::uint64_t cardinality = cardinality_.of(event);
  const std::string_view dimensions = dimensions_of(event);

  Class& owner = class_named(name);
  Window& window = window_for(owner, dimensions, cardinality);
  while (!window.empty() && window.front() + options_.per <= now()) window.pop_front();
  if (window.size() < rate) {
    record_pass(window, now());
    ++owner.passed;
    out.event(event);
  } else {
    ++owner.overflowed;
    if (options_.overflow) out.event(event, *options_.overflow);
  }
  if (bytes_ > options_.max_state) fail_for_size();
}

void Throttle::fail_for_size() const {
  throw Failure{
      fmt::format("the windows of {} outgrew --max-state ({}): "
                  "they hold up to --rate times for each --class and each of --cardinality dimensions",
                  count_of(classes_.size(), "class"), format_size(options_.max_state))};
}

std::string_view Throttle::class_name_of(const Event& event) {
  if (!class_name_) return kDefaultClass;
  const Value value = class_name_->evaluate(event);
  if (value.is_null()) throw RecordError{fmt::format("--class is NULL: {}", excerpt(class_name_->text()))};
  name_.clear();
  append_plain_text(name_, value, class_name_->arena());
  return name_.view();
}

std::string_view Throttle::dimensions_of(const Event& event) {
  if (!dimensions_) return "";
  key_.clear();
  append_key(key_, dimensions_->evaluate_verbatim(event), dimensions_->arena());
  return key_.view();
}

Throttle::Class& Throttle::class_named(std::string_view name) {
  if (auto* const known = classes_.find(name)) return known->value;
  bytes_ += KeyedList<Class>::kItemBytes + name.size();
  return classes_.add_last(name).value;
}

Throttle::Window& Throttle::window_for(Class& owner, std::string_view dimensions, std::uint64_t cardinality) {
  auto* item = owner.windows.find(dimensions);
  if (item == nullptr) {
    item = &owner.windows.add_last(dimensions);
    item->value.clear();
    bytes_ += window_bytes(dimensions, item->value);
  } else {
    owner.windows.move_last(*item);
  }
  while (owner.windows.size() > cardinality) forget_oldest_window(owner);
  return item->value;
}

void Throttle::forget_oldest_window(Class& owner) {
  auto& oldest = owner.windows.first();
  bytes_ -= window_bytes(oldest.key, oldest.value);
  owner.windows.erase(oldest);
}

void Throttle::record_pass(Window& window, Instant time) {
  const std::size_t capacity = window.capacity();
  window.push_back(time);
  bytes_ += (window.capacity() - capacity) * sizeof(Instant);
}

std::uint64_t Throttle::overflowed() const {
  std::uint64_t total = 0;
  classes_.for_each([&](const auto& item) { total += item.value.overflowed; });
  return total;
}

void Throttle::say_totals(Output& out) const {
  if (options_.overflow || overflowed() == 0) return;
  out.warn(fmt::format("shed {} over the rate (--overflow FILE would keep them)",
                       count_of(overflowed(), "event")));
}

void Throttle::report(Stats& stats) const {
  Stats classes;
  classes_.for_each([&](const auto& item) {
    Stats counts;
    counts.add("pass", item.value.passed);
    counts.add("overflow", item.value.overflowed);
    classes.add_raw(item.key, counts.json());
  });
  stats.add("overflow", overflowed());
  stats.add_raw("classes", classes.json());
}

void Throttle::save_state(StateWriter& out) const {
  out.number(classes_.size());
  classes_.for_each([&](const auto& owner) {
    out.text(owner.key);
    out.number(owner.value.passed);
    out.number(owner.value.overflowed);
    out.number(owner.value.windows.size());
    owner.value.windows.for_each([&](const auto& window) {
      out.text(window.key);
      out.number(window.value.size());
      for (std::size_t i = 0; i < window.value.size(); ++i) out.time(window.value[i]);
    });
  });
}

void Throttle::restore_state(StateReader& in) {
  for (std::size_t classes = in.count(); classes > 0; --classes) {
    Class& owner = class_named(in.text());
    owner.passed = in.number();
    owner.overflowed = in.number();
    const std::size_t windows = in.count();
    for (std::size_t i = 0; i < windows; ++i) {
      Window& window = window_for(owner, in.text(), windows);
      for (std::size_t passes = in.count(); passes > 0; --passes) record_pass(window, in.time<Instant>());
    }
  }
}

}  // namespace ep::operators
