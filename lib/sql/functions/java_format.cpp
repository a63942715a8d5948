#include "sql/functions/java_format.hpp"

#include <array>
#include <charconv>
#include <cmath>

#include "core/base/text.hpp"
#include "sql/functions/text_support.hpp"
#include "sql/functions/unicode.hpp"
#include "sql/value/compare.hpp"
#include "sql/value/text.hpp"

namespace ep::functions {
namespace {

using Directive = JavaFormat::Directive;

// A count is clamped, since any count past the limit on values fails in the same way.
std::size_t take_count(std::string_view& rest) {
  std::size_t count = 0;
  for (; !rest.empty() && is_digit(rest.front()); rest.remove_prefix(1)) {
    count = std::min((count * 10) + static_cast<std::size_t>(rest.front() - '0'), kMaxValueBytes + 1);
  }
  return count;
}

// Returns the number before a `$`, or 0.
std::size_t read_directive(std::string_view& rest, Directive& directive) {
  std::string_view ahead = rest;
  const std::size_t index = take_count(ahead);
  const bool has_index = index > 0 && ahead.starts_with('$');
  if (has_index) rest = ahead.substr(1);

  directive.flags = rest.substr(0, rest.find_first_not_of("-#+ 0,(<"));
  rest.remove_prefix(directive.flags.size());
  directive.width = take_count(rest);
  if (rest.size() > 1 && rest[0] == '.' && is_digit(rest[1])) {
    rest.remove_prefix(1);
    directive.precision = take_count(rest);
  }
  if (!rest.empty()) {
    directive.conversion = to_lower(rest.front());
    directive.upper_case = directive.conversion != rest.front();
    rest.remove_prefix(1);
  }
  return has_index ? index : 0;
}

bool is_valid(const Directive& directive) {
  struct Rule {
    std::string_view conversions;
    std::string_view flags;
    bool takes_precision;
  };
  constexpr std::array<Rule, 8> kRules{{{"sSbB", "<-", true},
                                        {"cC%", "<-", false},
                                        {"d", "<-+ 0,(", false},
                                        {"oxX", "<-#0", false},
                                        {"eE", "<-#+ 0(", true},
                                        {"f", "<-#+ 0,(", true},
                                        {"gG", "<-+ 0,(", true},
                                        {"n", "", false}}};
  const auto has_both = [&](char a, char b) { return directive.has(a) && directive.has(b); };
  if (has_both('-', '0') || has_both('+', ' ')) return false;
  if ((directive.has('-') || directive.has('0')) && directive.width == 0) return false;
  const char letter = directive.upper_case ? to_upper(directive.conversion) : directive.conversion;
  return std::any_of(kRules.begin(), kRules.end(), [&](const Rule& rule) {
    return rule.conversions.find(letter) != std::string_view::npos &&
           directive.flags.find_first_not_of(rule.flags) == std::string::npos &&
           (rule.takes_precision || !directive.precision);
  });
}

void append_copies(Buffer& out, char c, std::size_t count) {
  check_value_size(out.size() + count);
  std::fill_n(out.room(count), count, c);
  out.commit(count);
}

// The magnitude of a number as 0.digits times ten to the power `point`. Java rounds the shortest digits that
// identify a double, not its exact value, so %.2f of 1.005 is 1.01.
class Digits {
 public:
  explicit Digits(Value number) {
    if (is_exact(number.type())) {
      const Decimal decimal = number.as_decimal();
      for (Int128 rest = decimal.unscaled; rest != 0; rest /= 10) {
        digits_.insert(digits_.begin(), static_cast<char>('0' + std::abs(static_cast<int>(rest % 10))));
      }
      point_ = digits_.empty() ? 1 : std::ssize(digits_) - decimal.scale;
      return;
    }
    NumeralStorage storage;
    const Numeral numeral = shortest_numeral(number.as_double(), storage);
    digits_.append(numeral.whole).append(numeral.fraction);
    point_ = numeral.point();
  }

  std::int64_t point() const { return point_; }

  // Rounds half up.
  void round_to(std::int64_t count) {
    if (count >= std::ssize(digits_)) return;
    const bool up = at(count) >= '5';
    digits_.resize(static_cast<std::size_t>(std::max<std::int64_t>(count, 0)));
    if (!up) return;
    while (digits_.ends_with('9')) digits_.pop_back();
    if (digits_.empty()) {
      digits_.push_back('0');
      ++point_;
    }
    ++digits_.back();
  }

  void append_fixed(Buffer& out, std::int64_t decimals, const Directive& directive) {
    round_to(point_ + decimals);
    if (point_ <= 0) out.push_back('0');
    for (std::int64_t i = 0; i < point_; ++i) {
      if (directive.has(',') && i > 0 && (point_ - i) % 3 == 0) out.push_back(',');
      out.push_back(at(i));
    }
    append_fraction(out, point_, decimals, directive);
  }

  void append_scientific(Buffer& out, std::int64_t decimals, const Directive& directive) {
    round_to(decimals + 1);
    out.push_back(at(0));
    append_fraction(out, 1, decimals, directive);
    out.append(point_ < 1 ? "e-" : "e+");
    if (std::abs(point_ - 1) < 10) out.push_back('0');
    out.append(std::to_string(std::abs(point_ - 1)));
  }

 private:
  char at(std::int64_t index) const {
    return index >= 0 && index < std::ssize(digits_) ? digits_[static_cast<std::size_t>(index)] : '0';
  }

  void append_fraction(Buffer& out, std::int64_t first, std::int64_t count,
                       const Directive& directive) const {
    check_value_size(static_cast<std::size_t>(count));
    if (count > 0 || directive.has('#')) out.push_back('.');
    for (std::int64_t i = 0; i < count; ++i) out.push_back(at(first + i));
  }

  std::string digits_;
  std::int64_t point_ = 0;
};

void append_magnitude(Buffer& out, Value number, const Directive& directive) {
  Digits digits{number};
  const auto precision = static_cast<std::int64_t>(directive.precision.value_or(6));
  switch (directive.conversion) {
    case 'd': return digits.append_fixed(out, 0, directive);
    case 'f': return digits.append_fixed(out, precision, directive);
    case 'e': return digits.append_scientific(out, precision, directive);
    default:
      const std::int64_t significant = std::max<std::int64_t>(precision, 1);
      digits.round_to(significant);
      if (digits.point() < -3 || digits.point() > significant) {
        return digits.append_scientific(out, significant - 1, directive);
      }
      return digits.append_fixed(out, significant - digits.point(), directive);
  }
}

// Zeros go after the sign or the prefix, which ends at `offset`.
void pad_with_zeros(Buffer& field, std::size_t offset, const Directive& directive) {
  const std::size_t size = field.size();
  if (!directive.has('0') || size >= directive.width) return;
  append_copies(field, '0', directive.width - size);
  std::rotate(field.data() + offset, field.data() + size, field.data() + field.size());
}

void write_number(Buffer& field, Value number, const Directive& directive) {
  const double real = number.as_double();
  if (std::isnan(real)) return field.append("NaN");
  const bool negative = std::signbit(real);
  if (negative) {
    field.push_back(directive.has('(') ? '(' : '-');
  } else if (directive.has('+') || directive.has(' ')) {
    field.push_back(directive.has('+') ? '+' : ' ');
  }
  const std::size_t sign_size = field.size();
  if (std::isinf(real)) {
    field.append("Infinity");
  } else {
    append_magnitude(field, number, directive);
  }
  if (negative && directive.has('(')) field.push_back(')');
  if (!std::isinf(real)) pad_with_zeros(field, sign_size, directive);
}

// A negative number is written in two's complement, as wide as the integer's type.
void write_bits(Buffer& field, Value number, const Directive& directive) {
  const std::uint64_t mask = ~std::uint64_t{0} >> (64 - bits_of(number.type()));
  const std::uint64_t pattern = static_cast<std::uint64_t>(number.as_integer()) & mask;
  const bool octal = directive.conversion == 'o';
  if (directive.has('#')) field.append(octal ? "0" : "0x");
  const std::size_t prefix_size = field.size();
  std::array<char, 24> text{};
  field.append({text.data(), std::to_chars(text.begin(), text.end(), pattern, octal ? 8 : 16).ptr});
  pad_with_zeros(field, prefix_size, directive);
}

bool suits(Value value, char conversion) {
  if (value.is_null() || conversion == 's' || conversion == 'b') return true;
  const Type type = value.type();
  if (conversion == 'c') return is_integer(type) && value.as_integer() >= 0 && value.as_integer() <= 0x10FFFF;
  if (conversion == 'd' || conversion == 'o' || conversion == 'x') return is_integer(type);
  // The producer of an event may well write 10 for 10.0.
  return is_number(type) && (!is_integer(type) || value.is_loose());
}

// An event's string serves as a number here too.
std::optional<Value> suited(Value value, char conversion, Arena& arena) {
  if (!suits(value, conversion) && value.is_loose()) value = read_as(value, Type::kNumber, arena).loose();
  return suits(value, conversion) ? std::optional{value} : std::nullopt;
}

void write_field(Buffer& field, Value value, const Directive& directive, calendar::Zone zone, Arena& arena) {
  const char conversion = directive.conversion;
  if (conversion == 'b' || value.type() == Type::kBoolean) {
    field.append(value.is_null() || value.is_false() ? "false" : "true");
  } else if (value.is_null()) {
    field.append("null");
  } else if (conversion == 's') {
    append_sql_text(field, value, zone, arena);
  } else if (conversion == 'c') {
    return utf8::append(field, static_cast<char32_t>(value.as_integer()));
  } else if (conversion == 'o' || conversion == 'x') {
    return write_bits(field, value, directive);
  } else {
    return write_number(field, value, directive);
  }
  if (directive.precision) field.truncate(utf8::offset_of(field.view(), *directive.precision));
}

void append_justified(Buffer& out, std::string_view field, const Directive& directive) {
  const std::size_t spaces = directive.width - std::min(directive.width, utf8::length(field));
  if (!directive.has('-')) append_copies(out, ' ', spaces);
  append_checked(out, field);
  if (directive.has('-')) append_copies(out, ' ', spaces);
}

bool takes_value(const Directive& directive) {
  return directive.conversion != '%' && directive.conversion != 'n';
}

}  // namespace

JavaFormat JavaFormat::compile(std::string_view format) {
  JavaFormat compiled;
  std::size_t next = 0;
  std::optional<std::size_t> previous;
  for (std::size_t percent = format.find('%'); percent != std::string_view::npos;
       percent = format.find('%')) {
    Directive directive{.text_before = std::string{format.substr(0, percent)}};
    format.remove_prefix(percent + 1);
    const std::size_t index = read_directive(format, directive);
    compiled.valid_ = is_valid(directive) && (previous || !directive.has('<'));
    if (!compiled.valid_) break;
    if (takes_value(directive) && !directive.has('<')) previous = index > 0 ? index - 1 : next++;
    directive.argument = previous.value_or(0);
    compiled.directives_.push_back(std::move(directive));
  }
  compiled.text_after_ = format;
  return compiled;
}

bool JavaFormat::append(Buffer& out, std::span<const Value> values, calendar::Zone zone, Arena& arena) {
  if (!valid_) return false;
  for (const Directive& directive : directives_) {
    out.append(directive.text_before);
    field_.clear();
    if (!takes_value(directive)) {
      field_.push_back(directive.conversion == 'n' ? '\n' : '%');
    } else if (const auto value = directive.argument < values.size()
                                      ? suited(values[directive.argument], directive.conversion, arena)
                                      : std::nullopt) {
      write_field(field_, *value, directive, zone, arena);
    } else {
      return false;
    }
    append_justified(out, directive.upper_case ? unicode::to_upper(field_.view(), arena) : field_.view(),
                     directive);
  }
  out.append(text_after_);
  return true;
}

}  // namespace ep::functions
