#include "sql/functions/regex_classes.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "core/base/text.hpp"

namespace ep::functions {
namespace {

// Both members are patterns for ICU's UnicodeSet.
struct NamedClass {
  std::string_view name;
  std::string_view ascii;
  std::string_view unicode;
};

constexpr std::array<NamedClass, 14> kPosixClasses{{
    {"Lower", "[a-z]", "[:Lowercase:]"},
    {"Upper", "[A-Z]", "[:Uppercase:]"},
    {"Alpha", "[a-zA-Z]", "[:Alphabetic:]"},
    {"Digit", "[0-9]", "[:Nd:]"},
    {"Alnum", "[a-zA-Z0-9]", "[:alnum:]"},
    {"Punct", R"([\x21-\x2F\x3A-\x40\x5B-\x60\x7B-\x7E])", "[:P:]"},
    {"Graph", R"([\x21-\x7E])", "[:graph:]"},
    {"Print", R"([\x20-\x7E])", "[:print:]"},
    {"Blank", R"([\x09\x20])", "[:blank:]"},
    {"Cntrl", R"([\x00-\x1F\x7F])", "[:Cc:]"},
    {"XDigit", "[0-9a-fA-F]", "[:xdigit:]"},
    {"Space", R"([\x09-\x0D\x20])", "[:White_Space:]"},
    {"Word", "[a-zA-Z0-9_]", "[[:alnum:][:M:][:Pc:][:Join_Control:]]"},
    {"ASCII", "[:ASCII:]", "[:ASCII:]"},
}};

std::optional<CharacterSet> from_pattern(std::string_view pattern) {
  UErrorCode status = U_ZERO_ERROR;
  const icu::StringPiece bytes{pattern.data(), static_cast<std::int32_t>(pattern.size())};
  CharacterSet set{icu::UnicodeString::fromUTF8(bytes), status};
  return U_SUCCESS(status) ? std::optional{set} : std::nullopt;
}

}  // namespace

std::optional<CharacterSet> shorthand_class(char letter, bool unicode) {
  switch (letter) {
    case 'd': return property_class("Digit", unicode);
    case 's': return property_class("Space", unicode);
    case 'w': return property_class("Word", unicode);
    case 'h': return from_pattern(R"([\x09\u180E[:Zs:]])");
    case 'v': return from_pattern(R"([\x0A-\x0D\x85\u2028\u2029])");
    default: return std::nullopt;
  }
}

std::optional<CharacterSet> property_class(std::string_view name, bool unicode) {
  const auto is_plain = [](char c) {
    return is_letter(c) || is_digit(c) || c == '_' || c == '-' || c == ' ' || c == '=';
  };
  if (!std::all_of(name.begin(), name.end(), is_plain)) return std::nullopt;
  if (name == "javaLetterOrDigit") return from_pattern("[[:L:][:Nd:]]");
  for (const std::string_view prefix : {"Is", "java"}) {
    if (!name.starts_with(prefix)) continue;
    name.remove_prefix(prefix.size());
    unicode = true;
  }
  for (const NamedClass& known : kPosixClasses) {
    if (equals_ignoring_case(known.name, name)) return from_pattern(unicode ? known.unicode : known.ascii);
  }
  if (auto set = from_pattern(fmt::format("[:{}:]", name))) return set;
  return name.starts_with("In") ? from_pattern(fmt::format("[:Block={}:]", name.substr(2))) : std::nullopt;
}

void add_other_cases(CharacterSet& set, bool unicode) {
  if (unicode) {
    set.closeOver(USET_CASE_INSENSITIVE).removeAllStrings();
    return;
  }
  for (char lower = 'a'; lower <= 'z'; ++lower) {
    const UChar32 small{static_cast<unsigned char>(lower)};
    const UChar32 capital{static_cast<unsigned char>(to_upper(lower))};
    if (set.contains(small) || set.contains(capital)) set.add(small).add(capital);
  }
}

}  // namespace ep::functions
