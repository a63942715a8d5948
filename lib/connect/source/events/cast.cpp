#include "connect/source/events/cast.hpp"

#include <fmt/format.h>

#include <array>
#include <cmath>
#include <limits>
#include <utility>

#include "connect/source/events/time_candidates.hpp"
#include "connect/source/events/time_finder.hpp"
#include "core/base/error.hpp"
#include "core/base/text.hpp"
#include "core/json/text.hpp"
#include "sql/value/convert.hpp"
#include "sql/value/json.hpp"

namespace ep::source {
namespace {

struct CastType {
  std::string_view name;
  Type type;
  std::string_view epoch_unit;
};

constexpr std::array kTypes{
    CastType{"string", Type::kString},
    CastType{"boolean", Type::kBoolean},
    CastType{"integer", Type::kInt},
    CastType{"bigint", Type::kBigint},
    CastType{"float", Type::kFloat},
    CastType{"double", Type::kDouble},
    CastType{"timestamp", Type::kTimestamp},
    CastType{"timestamp-tz", Type::kTimestampLtz},
    CastType{"timestamp-seconds", Type::kTimestampLtz, "seconds"},
    CastType{"timestamp-millis", Type::kTimestampLtz, "millis"},
    CastType{"timestamp-micros", Type::kTimestampLtz, "micros"},
};

const CastType& type_named(std::string_view name) {
  std::string names;
  for (const CastType& type : kTypes) {
    if (type.name == name) return type;
    names += fmt::format("{}{}", names.empty() ? "" : ", ", type.name);
  }
  throw UsageError{fmt::format("--cast: unknown type \"{}\"; the types are {}", excerpt(name), names)};
}

}  // namespace

Cast::Cast(CastOption option, const EventOptions& options)
    : option_(std::move(option)),
      type_(type_named(option_.type).type),
      zone_(options.language.zone),
      has_year_(options.year.has_value()),
      times_({std::string{type_named(option_.type).epoch_unit}, zone_, options.year}) {
  if (type_named(option_.type).epoch_unit.empty() && !options.time_format.empty()) {
    formatted_times_.emplace(time_settings(options));
  }
}

void Cast::apply(Buffer& out, std::string_view raw, std::string_view input) {
  if (raw != "null") {
    if (convert(out, raw, input)) return;
    if (failures_++ == 0) first_failure_ = excerpt(raw);
  }
  out.append("null");
}

bool Cast::convert(Buffer& out, std::string_view raw, std::string_view input) {
  const bool is_string = json::kind_of(raw) == json::Kind::kString;
  if (type_ == Type::kString) {
    if (is_string) {
      out.append(raw);
    } else {
      json::append_quoted(out, raw);
    }
    return true;
  }
  arena_.reset();
  const std::string_view text = is_string ? json::unquote(raw, scratch_) : raw;
  std::optional<Value> value;
  if (type_ != Type::kBoolean) {
    value = is_number(type_) ? to_number(text) : to_timestamp(text, input);
  } else if (const std::optional<bool> truth = parse_boolean(text)) {
    value = Value::boolean(*truth);
  }
  if (value) append_json(out, *value);
  return value.has_value();
}

// A number that the type cannot hold does not convert: 2.5 is no integer.
std::optional<Value> Cast::to_number(std::string_view text) {
  const std::optional<Value> number = parse_number(text, arena_);
  if (!number) return std::nullopt;
  if (is_integer(type_)) {
    const std::optional<Value> whole = coerce(*number, Type::kBigint, zone_, arena_);
    const bool fits = whole && (type_ == Type::kBigint || std::in_range<std::int32_t>(whole->as_integer()));
    return fits ? whole : std::nullopt;
  }
  const double real = number->as_double();
  const double largest =
      type_ == Type::kFloat ? std::numeric_limits<float>::max() : std::numeric_limits<double>::max();
  if (std::isnan(real) || std::abs(real) > largest) return std::nullopt;
  return type_ == Type::kFloat ? Value::single(static_cast<float>(real)) : Value::real(real);
}

std::optional<Value> Cast::to_timestamp(std::string_view text, std::string_view input) {
  const bool is_formatted = formatted_times_ && formatted_times_->of(input).reader().can_read(text);
  InputTimes& times = (is_formatted ? *formatted_times_ : times_).of(input);
  if (!times.reader().can_read(text)) return std::nullopt;
  const EventTime time = times.read(text);
  if (type_ == Type::kTimestampLtz) return Value::timestamp_ltz(time, kMaxFractionDigits);
  const calendar::LocalTime local = zone_.to_local(time);
  return calendar::is_in_range(local) ? std::optional{Value::timestamp(local, kMaxFractionDigits)}
                                      : std::nullopt;
}

bool Cast::learn_date_order(std::string_view raw, std::string_view input) {
  if (!is_timestamp() || formatted_times_) return false;
  if (json::is_null_or_missing(raw)) return true;
  const std::string_view text = time_text_of(raw, scratch_);
  return starts_with_day_and_month(text) && !times_.of(input).reader().learn_date_order(text);
}

std::string Cast::failure_report() const {
  return fmt::format("--cast {}={}: {} did not convert and became null, such as {}", option_.path,
                     option_.type, count_of(failures_, "value"), first_failure_);
}

void Cast::save(StateWriter& out) const {
  times_.save(out);
  if (formatted_times_) formatted_times_->save(out);
}

void Cast::restore(StateReader& in) {
  if (in.version() == 1 && !has_year_) return;
  times_.restore(in);
  if (formatted_times_) formatted_times_->restore(in);
}

}  // namespace ep::source
