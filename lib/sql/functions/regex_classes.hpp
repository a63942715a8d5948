// The named character classes of Java's regular expressions, as sets of code points.
#pragma once

#include <unicode/uniset.h>

#include <optional>
#include <string_view>

namespace ep::functions {

using CharacterSet = icu::UnicodeSet;

// For \d, \s, \w, \h and \v, given that letter. `unicode` is the flag (?U).
std::optional<CharacterSet> shorthand_class(char letter, bool unicode);

// For \p{name}: "Alpha", "Lu", "IsLatin", "InGreek", "script=Han", "javaLowerCase".
std::optional<CharacterSet> property_class(std::string_view name, bool unicode);

// Adds the other case of each ASCII letter or, if `unicode`, of every letter.
void add_other_cases(CharacterSet& set, bool unicode);

}  // namespace ep::functions
