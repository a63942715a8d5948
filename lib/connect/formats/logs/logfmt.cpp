// Pairs of a key and a value, as Go's loggers and Heroku write them.
//
//   time=2026-03-02T10:00:07Z level=warn msg="too slow" ms=250
#include <re2/re2.h>

#include <algorithm>

#include "connect/formats/logs/cursor.hpp"
#include "connect/formats/logs/time_shape.hpp"
#include "connect/formats/registry.hpp"

namespace ep::formats {
namespace {

struct Pair {
  enum class Kind { kBareKey, kPlain, kQuoted };

  std::string_view key;
  std::string_view value;
  Kind kind = Kind::kBareKey;
};

// One with spaces should have been quoted, but its parts would otherwise be keys, and the time midnight.
std::string_view take_timestamp(LineCursor& in) {
  static const RE2 timestamp{R"(\S{10}.\S+(?: (?:[+-]\d\d:?\d\d|[A-Z]{1,4})(?:\s|$))?)", RE2::Latin1};
  re2::StringPiece rest{in.rest()};
  RE2::Consume(&rest, timestamp);
  return trim(in.take(in.rest().size() - rest.size()));
}

bool take_pair(LineCursor& in, Pair& pair) {
  const auto take_until = [&in](auto is_end) {
    return in.take(static_cast<std::size_t>(std::ranges::find_if(in.rest(), is_end) - in.rest().begin()));
  };
  take_until([](char c) { return !is_space(c); });
  if (in.rest().empty()) return false;
  pair = {take_until([](char c) { return is_space(c) || c == '='; })};
  if (in.accept("=\"")) {
    const std::optional<std::string_view> whole = in.take_quoted();
    pair.value = whole ? *whole : in.take(std::string_view::npos);
    pair.kind = Pair::Kind::kQuoted;
  } else if (in.accept("=")) {
    const bool is_timestamp =
        starts_like(in.rest(), "9999-99-99 99:99:99") || starts_like(in.rest(), "9999/99/99 99:99:99");
    pair.value = is_timestamp ? take_timestamp(in) : take_until(is_space);
    pair.kind = Pair::Kind::kPlain;
  }
  return true;
}

bool is_proper(const Pair& pair) {
  const auto is_of_key = [](char c) {
    return is_letter(c) || is_digit(c) || std::string_view{"_.-/@#"}.find(c) != std::string_view::npos;
  };
  return pair.kind != Pair::Kind::kBareKey && !pair.key.empty() && std::ranges::all_of(pair.key, is_of_key);
}

// A time in any other spelling counts only as the first pair.
std::string_view leading_time(std::string_view line) {
  LineCursor in{line};
  Pair first;
  return take_pair(in, first) && is_name_of_time(first.key) && has_shape_of_time(first.value) ? first.value
                                                                                              : "";
}

struct PairCounts {
  int proper = 0;
  int others = 0;
};

PairCounts count_pairs(std::string_view line) {
  PairCounts counts;
  LineCursor in{line};
  for (Pair pair; take_pair(in, pair);) ++(is_proper(pair) ? counts.proper : counts.others);
  return counts;
}

class LogfmtConverter final : public Converter {
 public:
  explicit LogfmtConverter(const ReadOptions& options)
      : Converter({.format = kLogfmt.name, .has_continuations = true}), text_keys_(options.text_columns) {}

  Result convert(std::string_view record, ObjectWriter& out) const override {
    out.begin();
    LineCursor lines{record};
    LineCursor in{lines.take_until('\n')};
    if (!starts_record(in.rest())) {
      out.add_string(R"(,"line":)", record);
      return {out.finish()};
    }
    Result result;
    for (Pair pair; take_pair(in, pair);) {
      out.add_key(pair.key);
      add_value(pair, out);
      if (result.time.empty() && is_time_of_line(pair.key, pair.value)) result.time = pair.value;
      if (pair.key.starts_with('_')) result.is_checked = false;
    }
    if (result.time.empty()) result.time = leading_time(record);
    if (!lines.rest().empty()) out.add_string(R"(,"continuation":)", lines.rest());
    result.object = out.finish();
    return result;
  }

  bool starts_record(std::string_view line) const override {
    LineCursor in{line};
    if (Pair first; take_pair(in, first) && is_proper(first)) return true;
    const PairCounts counts = count_pairs(line);
    return counts.proper > 0 && counts.proper >= counts.others;
  }

  bool may_be_cut_in_time(std::string_view line) const override {
    LineCursor in{line};
    Pair last;
    int pairs = 0;
    while (take_pair(in, last)) ++pairs;
    const bool is_closed = last.kind == Pair::Kind::kQuoted && trim(line).ends_with('"');
    return is_time_of_line(last.key, last.value) && !is_closed &&
           (pairs == 1 || last.kind == Pair::Kind::kQuoted);
  }

 private:
  void add_value(const Pair& pair, ObjectWriter& out) const {
    if (pair.kind == Pair::Kind::kBareKey) return out.add_json({}, "true");
    if (pair.kind == Pair::Kind::kQuoted) return out.add_string({}, out.unescaped(pair.value, "\"\\nrtu"));
    if (std::ranges::count(text_keys_, pair.key) > 0) return out.add_optional_string({}, pair.value);
    out.add_cell({}, pair.value);
  }

  std::vector<std::string> text_keys_;
};

// The lines of auditd look similar, but have single quotes and hexadecimal numbers.
bool is_typical_of_logfmt(std::string_view line) {
  if (line.find(" msg=audit(") != std::string_view::npos) return false;
  const PairCounts counts = count_pairs(line);
  return counts.proper >= 2 && counts.others == 0;
}

}  // namespace

constinit const Format kLogfmt{
    .name = "logfmt", .make_converter = converter_of<LogfmtConverter>, .is_typical = is_typical_of_logfmt};

}  // namespace ep::formats
