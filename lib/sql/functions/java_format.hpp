// The formats of Java's String.format, in the locale en-US, for PRINTF.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/buffer.hpp"
#include "sql/calendar/zone.hpp"
#include "sql/value/value.hpp"

namespace ep::functions {

class JavaFormat {
 public:
  // An invalid format does not throw. Instead, append() returns false for any values.
  static JavaFormat compile(std::string_view format);

  // Returns false if the values, which are decoded, do not suit the format.
  bool append(Buffer& out, std::span<const Value> values, calendar::Zone zone, Arena& arena);

  // %[argument$][flags][width][.precision]conversion, and the text before it.
  struct Directive {
    std::string text_before;
    std::size_t argument = 0;
    std::string flags;
    std::size_t width = 0;
    std::optional<std::size_t> precision;
    char conversion = 0;  // In lower case.
    bool upper_case = false;

    bool has(char flag) const { return flags.find(flag) != std::string::npos; }
  };

 private:
  bool valid_ = true;
  std::vector<Directive> directives_;
  std::string text_after_;
  Buffer field_;
};

}  // namespace ep::functions
