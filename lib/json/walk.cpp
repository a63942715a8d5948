#include "json/walk.hpp"

#include <fmt/core.h>

#include "base/error.hpp"
#include "json/scanner.hpp"
#include "json/text.hpp"
#include "json/validate.hpp"

namespace ep::json {
namespace {

[[noreturn]] void throw_malformed(std::string_view text) {
  throw RecordError{fmt::format("invalid JSON near '{}'", excerpt(text, 40))};
}

// Where the next item starts, or null at the closing bracket.
const char* next_item(std::string_view rest) {
  if (rest.size() <= 1) return nullptr;
  if (!Scanner::can_read(rest)) throw_malformed(rest);
  const char* const at = Scanner::skip_space(rest.data() + 1);
  return rest.front() != ',' && at == &rest.back() ? nullptr : at;
}

// Reads the value at `at`, and moves `rest` to the comma or bracket after it.
std::string_view take_value(Scanner& scanner, const char* at, std::string_view& rest) {
  const char* const end = scanner.value(at);
  const char* const next = end == nullptr ? nullptr : Scanner::skip_space(end);
  if (next == nullptr || (*next != ',' && next != &rest.back())) throw_malformed(rest);
  rest = {next, rest.end()};
  return {at, end};
}

}  // namespace

bool Member::is_named(std::string_view name) const {
  const std::string_view inside = key.substr(1, key.size() - 2);
  if (inside.size() < name.size()) return false;
  if (inside.find('\\') == std::string_view::npos) return inside == name;
  thread_local Buffer scratch;
  return unquote(key, scratch) == name;
}

bool read_next(std::string_view& rest, Member& member) {
  const char* const key = next_item(rest);
  if (key == nullptr) return false;
  Scanner scanner{rest, kDeepestAllowed};
  const char* const key_end = *key == '"' ? scanner.string(key) : nullptr;
  const char* const colon = key_end == nullptr ? nullptr : Scanner::skip_space(key_end);
  if (colon == nullptr || *colon != ':') throw_malformed(rest);
  member = {{key, key_end}, take_value(scanner, Scanner::skip_space(colon + 1), rest)};
  return true;
}

bool read_next(std::string_view& rest, std::string_view& element) {
  const char* const at = next_item(rest);
  if (at == nullptr) return false;
  Scanner scanner{rest, kDeepestAllowed};
  element = take_value(scanner, at, rest);
  return true;
}

std::string_view find_member(std::string_view raw, std::string_view name) {
  if (kind_of(raw) != Kind::kObject) return {};
  for (const Member& member : Members{raw}) {
    if (member.is_named(name)) return member.value;
  }
  return {};
}

}  // namespace ep::json
