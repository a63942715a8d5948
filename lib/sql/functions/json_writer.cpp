#include "sql/functions/json_writer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/base/error.hpp"
#include "core/json/text.hpp"
#include "core/json/validate.hpp"
#include "core/json/walk.hpp"
#include "sql/value/json.hpp"
#include "sql/value/text.hpp"

namespace ep::functions {

void JsonWriter::write(Value value) {
  const Type type = value.type();
  if (is_raw_number(value)) {
    write_number(value.text());
  } else if (type == Type::kJson && value.text().starts_with('{')) {
    // decode() would hide a key that occurs twice.
    ArenaList<Entry> members{arena_};
    for (const json::Member& member : json::Members{value.text()}) {
      members.push_back({decode(Value::json(member.key), arena_), Value::json(member.value)});
    }
    write_object(members.items());
  } else if (type == Type::kJson) {
    write(decode(value, arena_));
  } else if (type == Type::kArray) {
    write_array(value.elements());
  } else if (has_entries(type)) {
    write_object(value.entries());
  } else if (type == Type::kDecimal || (is_approximate(type) && std::isfinite(value.as_double()))) {
    const std::size_t begin = out_.size();
    append_sql_text(out_, value, {}, arena_);
    const std::string_view text = arena_.keep(out_.view().substr(begin));
    out_.truncate(begin);
    write_number(text);
  } else if (is_timestamp(type)) {
    write_temporal(value);
  } else {
    append_json(out_, value);
  }
  check_value_size(out_.size());
}

// BigDecimal keeps trailing zeros. It has an exponent only for a very small number, or to avoid adding zeros.
void JsonWriter::write_number(std::string_view text) {
  constexpr std::int64_t kLargestExponent = 999'999'999;
  const std::optional<Numeral> numeral = read_numeral(text);
  if (!numeral || std::abs(numeral->exponent) > kLargestExponent) return out_.append(text);

  const std::int64_t end = numeral->size();
  const std::int64_t first = std::min(numeral->first_significant(), end - 1);
  const std::int64_t exponent = numeral->point() - first - 1;
  const bool scientific = numeral->point() > end || exponent < -6;
  if (numeral->negative && numeral->digit(first) != '0') out_.push_back('-');
  append_digits(out_, *numeral, first, scientific ? first + 1 : numeral->point(), end);
  if (scientific) out_.append(fmt::format("E{:+}", exponent));
}

// Java shows no more digits of a fraction than it needs.
void JsonWriter::write_temporal(Value value) {
  out_.push_back('"');
  const std::size_t begin = out_.size();
  append_iso_text(out_, value);
  const std::string_view text = out_.view().substr(begin);
  if (text.find('.') != std::string_view::npos) {
    out_.truncate(begin + text.find_last_not_of("0Z") + 1);
    if (value.type() == Type::kTimestampLtz) out_.push_back('Z');
  }
  out_.push_back('"');
}

void JsonWriter::write_array(std::span<const Value> elements) {
  open('[');
  for (const Value element : elements) {
    if (out_.back() != '[') out_.push_back(',');
    write(element);
  }
  close(']');
}

void JsonWriter::write_object(std::span<const Entry> members) {
  const std::span<std::size_t> order = arena_.make_array<std::size_t>(members.size());
  for (std::size_t i = 0; i < members.size(); ++i) {
    if (members[i].key.type() != Type::kString) {
      throw RecordError{fmt::format("a key must be a string, not {}", show(members[i].key))};
    }
    order[i] = i;
  }
  const auto name = [&](std::size_t index) { return members[index].key.text(); };
  std::sort(order.begin(), order.end(),
            [&](std::size_t a, std::size_t b) { return std::pair{name(a), a} < std::pair{name(b), b}; });

  open('{');
  for (std::size_t i = 0; i < order.size(); ++i) {
    if (i + 1 == order.size() || name(order[i + 1]) != name(order[i])) {
      json::append_key(out_, name(order[i]));
      write(members[order[i]].value);
    } else if (duplicates_ == Duplicates::kRefuse) {
      throw RecordError{fmt::format("the key {} occurs twice", show(members[order[i]].key))};
    }
  }
  close('}');
}

void JsonWriter::open(char bracket) {
  check_json_depth(++depth_);
  out_.push_back(bracket);
}

void JsonWriter::close(char bracket) {
  --depth_;
  out_.push_back(bracket);
}

Value json_text(sql::Arguments args, Value value) {
  Buffer& out = args.scratch();
  JsonWriter{out, args.arena()}.write(value);
  return args.keep(out.view());
}

void check_json_depth(std::size_t depth) {
  if (depth > json::kDefaultMaxDepth) {
    throw RecordError{fmt::format("the JSON nests more than {} levels deep", json::kDefaultMaxDepth)};
  }
}

}  // namespace ep::functions
