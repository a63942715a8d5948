// What the operators that build new events share: names from flags, and members to append.
#pragma once

#include <string>
#include <string_view>

#include "core/base/buffer.hpp"
#include "core/json/path.hpp"

namespace ep::operators {

// A NAME from the command line: any text, which may stand in backticks. Throws UsageError.
std::string parse_any_name(std::string_view label, std::string_view text);

// Throws UsageError for a NAME such as `a.b` without backticks, which ep-transform would take for a path.
void refuse_nested_name(std::string_view label, std::string_view text);

// parse_any_name(), for a top-level member: a name that looks nested is refused.
std::string parse_name(std::string_view label, std::string_view text);

// An expression for the property at `path`, even if a name in it is a keyword such as `null`.
std::string expression_for(const json::Path& path);

// Throws UsageError if `name` may not be a top-level key.
void refuse_reserved_name(std::string_view label, std::string_view name);

// The name of a top-level member that an operator writes, spelled once.
class MemberName {
 public:
  // Throws UsageError for a reserved name.
  MemberName(std::string_view label, std::string name);

  // Appends `"name":` to an open object.
  void append_to(Buffer& out) const { out.append(std::string_view{text_}.substr(out.back() == '{' ? 1 : 0)); }
  const std::string& name() const { return name_; }

 private:
  std::string name_;
  std::string text_;  // With a comma in front.
};

// Makes `out` a copy of `object` without its closing brace, to which members can be appended.
void reopen(Buffer& out, std::string_view object);

}  // namespace ep::operators
