#include "functions/json_writer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/error.hpp"
#include "base/text.hpp"
#include "functions/text_support.hpp"
#include "json/text.hpp"
#include "json/validate.hpp"
#include "json/walk.hpp"
#include "value/json.hpp"
#include "value/text.hpp"

namespace ep::functions {

void JsonWriter::write(Value value) {
  const Type type = value.type();
  if (type == Type::kJson) {
    write_raw(value.text());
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

void JsonWriter::write_raw(std::string_view raw) {
  switch (json::kind_of(raw)) {
    case json::Kind::kNumber: return write_number(raw);
    case json::Kind::kObject: {
      ArenaList<Entry> members{arena_};
      for (const json::Member& member : json::Members{raw}) {
        members.push_back({decode_json(member.key, arena_), Value::json(member.value)});
      }
      return write_object(members.items());
    }
    default: return write(decode_json(raw, arena_));
  }
}

// BigDecimal keeps trailing zeros, and uses an exponent only for a very small number or to avoid adding
// zeros.
void JsonWriter::write_number(std::string_view text) {
  const std::size_t mark = std::min(text.find_first_of("eE"), text.size());
  std::string_view exponent_text = text.substr(std::min(mark + 1, text.size()));
  if (exponent_text.starts_with('+')) exponent_text.remove_prefix(1);
  if (exponent_text.size() > 9) return out_.append(text);

  const std::string_view mantissa = text.substr(0, mark);
  const std::size_t point = mantissa.find('.');
  const std::int64_t scale =
      (point == std::string_view::npos ? 0 : static_cast<std::int64_t>(mark - point - 1)) -
      parse_integer(exponent_text).value_or(0);
  char* const start = arena_.allocate(mantissa.size());
  std::string_view digits{start, std::copy_if(mantissa.begin(), mantissa.end(), start, is_digit)};
  while (digits.size() > 1 && digits.front() == '0') digits.remove_prefix(1);
  if (text.starts_with('-') && digits != "0") out_.push_back('-');

  const std::int64_t whole = std::ssize(digits) - scale;
  const bool scientific = scale < 0 || whole < -5;
  const auto split = static_cast<std::size_t>(scientific ? 1 : std::max<std::int64_t>(whole, 0));
  out_.append(split == 0 ? "0" : digits.substr(0, split));
  if (split < digits.size()) out_.push_back('.');
  for (std::int64_t zeros = scientific ? 0 : -whole; zeros > 0; --zeros) out_.push_back('0');
  out_.append(digits.substr(std::min(split, digits.size())));
  if (scientific) out_.append(fmt::format("E{:+}", whole - 1));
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
  if (++depth_ > json::kDefaultMaxDepth) {
    throw RecordError{fmt::format("the JSON nests more than {} levels deep", json::kDefaultMaxDepth)};
  }
  out_.push_back(bracket);
}

void JsonWriter::close(char bracket) {
  --depth_;
  out_.push_back(bracket);
}

}  // namespace ep::functions
