// Checks the grammar of one JSON object 64 bytes at a time, with hardly a branch. Each token is one bit, at
// its first byte, and each rule of the form "after this comes that" is one addition for the whole window.
// Only brackets, escapes and scalars other than plain integers are visited one by one.
//
// It says yes or no. validate.cpp explains a no, and tests/unit/json compares the two.
#pragma once

#include <bit>

#include "core/json/tokens.hpp"
#include "core/json/windows.hpp"

namespace ep::json {

class FastValidator {
 public:
  // Give it each window of the object in turn; `at` is where the window starts. `inner` leaves out the
  // object's own two braces. Returns the commas between the object's own members.
  template <typename Vector>
  [[gnu::always_inline]] Mask commas(const Window<Vector>& window, const char* at, Mask inner) {
    const Strings strings = strings_.next(window);
    const Mask outside = window.present() & ~(strings.inside | strings.quotes);
    const Mask opening = window.bracket('{') & outside;
    const Mask closing = window.bracket('}') & outside;
    const Mask commas = window.equal(',') & outside;
    const Mask colons = window.equal(':') & outside;
    const Mask controls = window.between(0, 0x1F);
    const Mask punctuation = opening | closing | commas | colons;
    const Mask scalars = outside & ~(punctuation | controls | window.equal(' '));
    const Mask scalar_starts = scalars & ~after_scalar_.shift(scalars);
    const Mask string_starts = strings.quotes & strings.inside;
    const Mask zeros = window.equal('0') & scalar_starts;
    const Mask digits = window.between('0', '9') & scalars;
    ascii_ &= window.is_ascii();

    // An integer is right if it has no leading zero. Any other scalar is read from its first other byte.
    errors_ |= after_zero_.shift(zeros) & digits;
    const Mask other_scalars =
        first_non_digit_.add(digits, scalar_starts & digits) | (scalar_starts & ~digits);
    errors_ |= controls & strings.inside;
    visit(at, strings.escaped, other_scalars & scalars & ~digits, controls);

    const Nesting nesting = follow_brackets(at, (opening | closing) & inner);
    const Mask starts = opening | string_starts | scalar_starts;
    const Mask between_tokens = ~(punctuation | starts);
    // A key or a value stands after each opening bracket, comma and colon, and nowhere else; but a container
    // may be empty.
    const Mask after_separator = after_separator_.next(commas | colons, between_tokens);
    const Mask after_opening = after_opening_.next(opening, between_tokens);
    errors_ |= (after_separator | (after_opening & ~closing)) ^ (starts & inner);
    // In an object it is a key that follows the brace and each comma. A colon follows a key, and nothing
    // else.
    const Mask keys = after_member_.next((opening | commas) & ~nesting.in_array, between_tokens) & ~closing;
    errors_ |= keys & ~string_starts;
    errors_ |= after_key_.next(keys, between_tokens) ^ colons;
    return commas & ~nesting.nested;
  }

  // Call it after the last window. It does not check UTF-8, and refuses nesting deeper than its stack holds.
  bool accepted(std::size_t max_depth) const {
    const std::size_t levels = std::min(max_depth, kLevels) - 1;
    return errors_ == 0 && stack_ == 0 && !strings_.in_string() && stacks_seen_ >> (2 * levels) == 0;
  }
  bool only_ascii() const { return ascii_; }

 private:
  // What a shift or an addition carries from one window into the next.
  class Carry {
   public:
    Mask shift(Mask bits) {
      const Mask shifted = bits << 1 | carry_;
      carry_ = bits >> 63;
      return shifted;
    }
    // `starts` lie in `runs`. The carry from each travels to the first bit after its run.
    Mask add(Mask runs, Mask starts) {
      const Mask sum = runs + starts + carry_;
      carry_ = (starts | (runs & ~sum)) >> 63;
      return sum;
    }
    // The token after each of `tokens`.
    Mask next(Mask tokens, Mask between_tokens) {
      return add(tokens | between_tokens, tokens) & ~between_tokens;
    }

   private:
    Mask carry_ = 0;
  };

  struct Nesting {
    Mask in_array;  // The innermost container is an array. An opening bracket belongs to the one it opens.
    Mask nested;
  };

  // The stack has two bits for each container open inside the object: 1 for an object, 2 for an array.
  static constexpr std::size_t kLevels = 32;

  [[gnu::always_inline]] Nesting follow_brackets(const char* at, Mask brackets) {
    Nesting nesting{all_if((stack_ & 2) != 0), all_if(stack_ != 0)};
    for (; brackets != 0; brackets &= brackets - 1) {
      const Mask bracket = static_cast<unsigned char>(at[std::countr_zero(brackets)]);
      const Mask kind = 2 - (bracket >> 5 & 1);
      const Mask closes = (bracket >> 1 & 1) - 1;
      const Mask outer = stack_ >> (closes & 2);
      const Mask inner = outer << 2 | kind;
      const Mask from_here = -lowest_bit(brackets);
      errors_ |= (inner ^ stack_) & closes;
      nesting.in_array ^= from_here & all_if(((outer ^ kind) & 2) != 0);
      nesting.nested ^= from_here & all_if(outer == 0);
      stacks_seen_ |= inner;
      stack_ = inner >> (closes & 2);
    }
    return nesting;
  }

  [[gnu::always_inline]] void visit(const char* at, Mask escaped, Mask other_scalars, Mask controls) {
    for (Mask rest = escaped | other_scalars | controls; rest != 0; rest &= rest - 1) {
      const char* const byte = at + std::countr_zero(rest);
      const Mask bit = lowest_bit(rest);
      const bool valid = (bit & escaped) != 0    ? is_escape(byte)
                         : (bit & controls) != 0 ? is_space(*byte)
                                                 : ends_scalar(byte);
      errors_ |= Mask{!valid};
    }
  }

  static bool ends_scalar(const char* at) {
    const char* const end = is_digit(at[-1]) ? skip_fraction_and_exponent(at) : skip_scalar(at);
    return end != nullptr && (*end == ',' || *end == '}' || *end == ']' || is_space(*end));
  }

  StringTracker strings_;
  Carry after_scalar_;
  Carry after_zero_;
  Carry first_non_digit_;
  Carry after_separator_;
  Carry after_opening_;
  Carry after_member_;
  Carry after_key_;
  Mask stack_ = 0;
  Mask stacks_seen_ = 0;
  Mask errors_ = 0;
  bool ascii_ = true;
};

}  // namespace ep::json
