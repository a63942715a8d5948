#include "sql/functions/java_regex.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <vector>

#include "core/base/error.hpp"
#include "core/base/text.hpp"
#include "core/base/utf8.hpp"
#include "sql/functions/regex_syntax.hpp"

namespace ep::functions {
namespace {

// RE2's own messages would quote the translated pattern, which the user has never seen.
std::string_view explain(RE2::ErrorCode code) {
  switch (code) {
    case RE2::ErrorRepeatArgument: return "a *, + or ? has nothing to repeat";
    case RE2::ErrorRepeatOp: return "one quantifier follows another";
    case RE2::ErrorRepeatSize: return "a repetition's bounds are reversed, or pass RE2's limit of 1000";
    case RE2::ErrorPatternTooLarge: return "it is too large";
    default: return "RE2 cannot compile it";
  }
}

re2::StringPiece piece(std::string_view text) { return {text.data(), text.size()}; }

}  // namespace

struct JavaRegex::Compiled {
  explicit Compiled(std::string_view regex)
      : pattern(translate_java_regex(regex)),
        engine(pattern.text, RE2::Quiet),
        groups(pattern.groups.size() + pattern.final_breaks.size()) {
    if (!engine.ok()) throw RecordError{std::string{explain(engine.error_code())}};
  }

  // Finds the first match from `from` on, and fills `count` groups. RE2 tries \B between the bytes of a
  // character too, so such a match is passed over.
  bool find(std::string_view text, std::size_t from, int count) {
    while (from <= text.size() &&
           engine.Match(piece(text), from, text.size(), RE2::UNANCHORED, groups.data(), count)) {
      from = static_cast<std::size_t>(groups[0].data() - text.data());
      if (from == text.size() || !utf8::is_continuation(text[from])) return true;
      ++from;
    }
    return false;
  }

  Re2Pattern pattern;
  RE2 engine;
  std::vector<re2::StringPiece> groups;
  bool may_split = pattern.text.find("\\B") != std::string::npos;
};

JavaRegex::JavaRegex(std::unique_ptr<Compiled> compiled) : compiled_(std::move(compiled)) {}
JavaRegex::JavaRegex(JavaRegex&&) noexcept = default;
JavaRegex& JavaRegex::operator=(JavaRegex&&) noexcept = default;
JavaRegex::~JavaRegex() = default;

JavaRegex JavaRegex::compile(std::string_view regex) {
  try {
    return JavaRegex{std::make_unique<Compiled>(regex)};
  } catch (const RecordError& error) {
    throw RecordError{fmt::format("invalid regular expression '{}': {}", excerpt(regex), error.what())};
  }
}

std::size_t JavaRegex::group_count() const { return compiled_->pattern.groups.size() - 1; }

bool JavaRegex::occurs_in(std::string_view text) const {
  if (compiled_->may_split && !text.empty()) return compiled_->find(text, 0, 1);
  return compiled_->engine.Match(piece(text), 0, text.size(), RE2::UNANCHORED, nullptr, 0);
}

bool JavaRegex::matches_whole(std::string_view text) const {
  return compiled_->engine.Match(piece(text), 0, text.size(), RE2::ANCHOR_BOTH, nullptr, 0);
}

// A null pointer is how RE2 marks a group that took no part, so even an empty text needs an address.
JavaRegex::Matches::Matches(JavaRegex& regex, std::string_view text, std::size_t wanted_group)
    : regex_(&regex), text_(text.empty() ? "" : text), wanted_group_(wanted_group) {}

bool JavaRegex::Matches::next() {
  const Re2Pattern& pattern = regex_->compiled_->pattern;
  const std::vector<re2::StringPiece>& groups = regex_->compiled_->groups;
  const int wanted = pattern.groups[wanted_group_];
  const bool may_overrun = !pattern.final_breaks.empty() && text_.ends_with('\n');
  const int count = may_overrun ? static_cast<int>(groups.size()) : wanted + 1;
  if (!regex_->compiled_->find(text_, resume_, count)) return false;

  const auto group_at = [&](int index) { return groups[static_cast<std::size_t>(index)]; };
  const auto offset_of = [&](int index) {
    return static_cast<std::size_t>(group_at(index).data() - text_.data());
  };
  begin_ = offset_of(0);
  end_ = begin_ + group_at(0).size();
  for (const int line_break : pattern.final_breaks) {
    if (may_overrun && !group_at(line_break).empty()) end_ = std::min(end_, offset_of(line_break));
  }
  group_.reset();
  if (group_at(wanted).data() != nullptr) {
    group_ = text_.substr(0, end_).substr(std::min(offset_of(wanted), end_), group_at(wanted).size());
  }

  resume_ = end_ > begin_ ? end_ : end_ + 1;
  return true;
}

}  // namespace ep::functions
