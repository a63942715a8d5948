// Follows a JSON path through raw text, a step at a time for all the values reached so far.
#include <algorithm>

#include "core/base/error.hpp"
#include "core/json/text.hpp"
#include "core/json/walk.hpp"
#include "sql/functions/json_path.hpp"
#include "sql/functions/json_writer.hpp"
#include "sql/functions/text_support.hpp"
#include "sql/value/convert.hpp"
#include "sql/value/json.hpp"

namespace ep::functions {
namespace {

using json::Kind;
using json::kind_of;
using json_path::Condition;
using json_path::Function;
using json_path::Operand;
using json_path::Step;
using Raw = std::string_view;
using RawList = ArenaList<Raw>;

// Each `..` and each filter can multiply the work, so the bytes walked are counted.
constexpr std::size_t kMaxBytesWalked = 1024 * kMiB;

// Whether a step leads to one value at most. Several names at the end of a path give one object.
bool is_definite(const Step& step, bool is_last) {
  if (step.at_any_depth) return false;
  if (step.kind == Step::Kind::kNames) return step.names.size() == 1 || is_last;
  return step.kind == Step::Kind::kFunction ||
         (step.kind == Step::Kind::kIndexes && step.indexes.size() == 1);
}

bool is_definite(std::span<const Step> steps) {
  return std::all_of(steps.begin(), steps.end(),
                     [&](const Step& step) { return is_definite(step, &step == &steps.back()); });
}

double accumulate(Function function, double so_far, double number) {
  if (function == Function::kMin) return std::min(so_far, number);
  return function == Function::kMax ? std::max(so_far, number) : so_far + number;
}

class PathSearch {
 public:
  PathSearch(Raw document, Arena& arena) : document_(document), arena_(arena) {}

  std::optional<Raw> follow(std::span<const Step> steps, Raw start) {
    std::span<const Raw> reached{&start, 1};
    bool definite = true;
    for (const Step& step : steps) {
      // Up to the first step that branches, a value of the wrong kind is a dead end, not an empty result.
      if (definite && (reached.empty() || !applies_to(step, reached.front()))) return std::nullopt;
      const bool is_last = &step == &steps.back();
      RawList next{arena_};
      for (const Raw value : reached) descend(step, is_last, value, 0, next);
      reached = next.items();
      definite = definite && is_definite(step, is_last);
    }
    if (!definite) return array_of(reached);
    return reached.empty() ? std::nullopt : std::optional{reached.front()};
  }

 private:
  static bool applies_to(const Step& step, Raw value) {
    if (step.at_any_depth || step.kind == Step::Kind::kWildcard) return true;
    if (step.kind == Step::Kind::kNames) return kind_of(value) == Kind::kObject;
    if (step.kind == Step::Kind::kIndexes || step.kind == Step::Kind::kSlice) {
      return kind_of(value) == Kind::kArray;
    }
    return is_container(value);
  }

  void count_walk(Raw raw) {
    walked_ += raw.size();
    if (walked_ > kMaxBytesWalked) throw RecordError{"the JSON path takes more than 1 GiB of searching"};
  }

  std::span<Raw> children(Raw raw) {
    count_walk(raw);
    RawList list{arena_};
    if (kind_of(raw) == Kind::kArray) {
      for (const Raw element : json::Elements{raw}) list.push_back(element);
    } else if (kind_of(raw) == Kind::kObject) {
      for (const json::Member& member : json::distinct_members(raw)) list.push_back(member.value);
    }
    return list.items();
  }

  // Of two members with one name, the last counts.
  json::Member member_named(Raw object, std::string_view name) {
    count_walk(object);
    json::Member found;
    for (const json::Member& member : json::Members{object}) {
      if (member.is_named(name)) found = member;
    }
    return found;
  }

  Raw joined(char open, std::span<const Raw> parts, char close) {
    std::size_t size = 2;
    for (const Raw part : parts) size += part.size() + 1;
    char* const start = arena_.allocate(size);
    char* end = start;
    *end++ = open;
    for (const Raw part : parts) {
      if (end != start + 1) *end++ = ',';
      end += part.copy(end, part.size());
    }
    *end++ = close;
    return {start, end};
  }

  Raw array_of(std::span<const Raw> elements) { return joined('[', elements, ']'); }

  void descend(const Step& step, bool is_last, Raw value, std::size_t depth, RawList& out) {
    if (!is_container(value)) return;
    check_json_depth(depth);
    apply(step, is_last, value, out);
    if (!step.at_any_depth) return;
    for (const Raw child : children(value)) descend(step, is_last, child, depth + 1, out);
  }

  void apply(const Step& step, bool is_last, Raw value, RawList& out) {
    const bool is_array = kind_of(value) == Kind::kArray;
    switch (step.kind) {
      case Step::Kind::kNames:
        if (!is_array) select_members(step, is_last, value, out);
        return;
      case Step::Kind::kIndexes:
      case Step::Kind::kSlice:
        if (is_array) select_elements(step, children(value), out);
        return;
      case Step::Kind::kWildcard:
        for (const Raw child : children(value)) out.push_back(child);
        return;
      case Step::Kind::kFilter:
        // After `..`, the objects in an array are searched too.
        for (const Raw item : is_array ? children(value) : std::span{&value, 1}) {
          if (is_array && step.at_any_depth && is_container(item)) continue;
          if (holds(step.filter, item)) out.push_back(item);
        }
        return;
      case Step::Kind::kFunction:
        if (const std::optional<Raw> result = call(step.function, value)) out.push_back(*result);
        return;
    }
  }

  void select_members(const Step& step, bool is_last, Raw object, RawList& out) {
    const bool merges = is_last && step.names.size() > 1;
    RawList merged{arena_};
    for (const std::string& name : step.names) {
      const json::Member member = member_named(object, name);
      if (member.key.empty()) continue;
      if (merges) {
        merged.push_back(member.text());
      } else {
        out.push_back(member.value);
      }
    }
    if (merges && (!step.at_any_depth || merged.items().size() == step.names.size())) {
      out.push_back(joined('{', merged.items(), '}'));
    }
  }

  static void select_elements(const Step& step, std::span<const Raw> elements, RawList& out) {
    const std::int64_t size = std::ssize(elements);
    const auto from_start = [&](std::int64_t index) { return index < 0 ? index + size : index; };
    const auto select = [&](std::int64_t index) {
      if (index >= 0 && index < size) out.push_back(elements[static_cast<std::size_t>(index)]);
    };
    if (step.kind == Step::Kind::kIndexes) {
      for (const std::int64_t index : step.indexes) select(from_start(index));
      return;
    }
    const std::int64_t end = std::min(from_start(step.indexes[1]), size);
    for (std::int64_t index = std::max<std::int64_t>(from_start(step.indexes[0]), 0); index < end; ++index) {
      select(index);
    }
  }

  std::optional<Raw> call(Function function, Raw container) {
    const bool is_array = kind_of(container) == Kind::kArray;
    const std::span<Raw> items = children(container);
    if (function == Function::kLength) return arena_.keep(std::to_string(items.size()));
    if (function == Function::kKeys) {
      if (is_array) return std::nullopt;
      RawList keys{arena_};
      for (const json::Member& member : json::distinct_members(container)) keys.push_back(member.key);
      return array_of(keys.items());
    }
    if (!is_array || items.empty()) return std::nullopt;
    if (function == Function::kFirst) return items.front();
    return function == Function::kLast ? items.back() : aggregate(function, items);
  }

  std::optional<Raw> aggregate(Function function, std::span<const Raw> items) {
    std::optional<double> result;
    double count = 0;
    for (const Raw item : items) {
      if (kind_of(item) != Kind::kNumber) continue;
      const double number = decode_json(item, arena_).as_double();
      ++count;
      result = result ? accumulate(function, *result, number) : number;
    }
    if (!result) return std::nullopt;
    return arena_.keep(to_json(Value::real(function == Function::kAverage ? *result / count : *result)));
  }

  // Empty if a path leads nowhere.
  Raw evaluate(const Operand& operand, Raw item) {
    if (!operand.literal.empty()) return operand.literal;
    return follow(operand.path, operand.from_root ? document_ : item).value_or("");
  }

  std::string_view text_of(Raw raw) {
    return kind_of(raw) == Kind::kString ? decode_json(raw, arena_).text() : raw;
  }

  std::partial_ordering order(Raw a, Raw b) {
    if (kind_of(a) == Kind::kNumber || kind_of(b) == Kind::kNumber) {
      const std::optional<Value> x = parse_number(text_of(a), arena_);
      const std::optional<Value> y = parse_number(text_of(b), arena_);
      if (!x || !y) return std::partial_ordering::unordered;
      if (is_exact(x->type()) && is_exact(y->type())) return compare(x->as_decimal(), y->as_decimal()) <=> 0;
      return x->as_double() <=> y->as_double();
    }
    if (kind_of(a) == Kind::kString && kind_of(b) == Kind::kString) return text_of(a) <=> text_of(b);
    return !a.empty() && a == b ? std::partial_ordering::equivalent : std::partial_ordering::unordered;
  }

  bool contains(Raw whole, Raw part) {
    if (kind_of(whole) == Kind::kString && kind_of(part) == Kind::kString) {
      return text_of(part).empty() || find_text(text_of(whole), text_of(part)) != std::string_view::npos;
    }
    const std::span<Raw> items = children(whole);
    return std::any_of(items.begin(), items.end(), [&](Raw item) { return std::is_eq(order(item, part)); });
  }

  bool holds(const Condition& condition, Raw item) {
    const auto& parts = condition.conditions;
    const auto part_holds = [&](const Condition& part) { return holds(part, item); };
    const auto operand = [&](std::size_t index) {
      const Raw value = evaluate(condition.operands[index], item);
      count_walk(value);
      return value;
    };
    switch (condition.kind) {
      case Condition::Kind::kOr: return std::any_of(parts.begin(), parts.end(), part_holds);
      case Condition::Kind::kAnd: return std::all_of(parts.begin(), parts.end(), part_holds);
      case Condition::Kind::kNot: return !part_holds(parts.front());
      case Condition::Kind::kExists: return !operand(0).empty();
      case Condition::Kind::kEqual: return std::is_eq(order(operand(0), operand(1)));
      case Condition::Kind::kLess: return std::is_lt(order(operand(0), operand(1)));
      case Condition::Kind::kLessOrEqual: return std::is_lteq(order(operand(0), operand(1)));
      case Condition::Kind::kIn: return contains(operand(1), operand(0));
      case Condition::Kind::kMatches: return condition.regex->matches_whole(text_of(operand(0)));
    }
    return false;
  }

  Raw document_;
  Arena& arena_;
  std::size_t walked_ = 0;
};

}  // namespace

bool JsonPath::may_find_several() const { return !is_definite(steps); }

std::optional<std::string_view> JsonPath::find(std::string_view document, Arena& arena) const {
  const std::optional<Raw> found = PathSearch{document, arena}.follow(steps, document);
  return !found && lax && may_find_several() ? "[]" : found;
}

}  // namespace ep::functions
