// The plain validator: a byte at a time, with a message for every mistake. The fast one in fast_validator.hpp
// only says yes or no, leaves the explaining to this one, and is tested against it.
#include "core/json/validate.hpp"

#include <fmt/format.h>

#include "core/base/text.hpp"
#include "core/base/utf8.hpp"
#include "core/json/projection.hpp"

namespace ep::json {
namespace {

class Validator {
 public:
  Validator(std::string_view text, std::size_t max_depth) : text_(text), max_depth_(max_depth) {}

  std::optional<SyntaxError> run() {
    if (value(0)) {
      skip_space();
      if (at_ < text_.size()) fail("unexpected text after the value");
    }
    return std::move(error_);
  }

 private:
  bool value(std::size_t depth) {
    skip_space();
    const char first = peek();
    if (first == '"') return string();
    if (first == '-' || is_digit(first)) return number();
    if (first == '{' || first == '[') return container(depth + 1);
    return take("true") || take("false") || take("null") || expected("a value");
  }

  bool container(std::size_t depth) {
    if (depth > max_depth_) {
      return fail(fmt::format("nested more than {} deep (see --max-depth)", max_depth_));
    }
    const bool is_object = text_[at_++] == '{';
    const std::string_view closing = is_object ? "}" : "]";
    skip_space();
    if (take(closing)) return true;
    do {
      if ((is_object && !key()) || !value(depth)) return false;
      skip_space();
    } while (take(","));
    return take(closing) || expected(is_object ? "',' or '}'" : "',' or ']'");
  }

  bool key() {
    skip_space();
    if (peek() != '"') return expected("a name in double quotes");
    if (!string()) return false;
    skip_space();
    return take(":") || expected("':'");
  }

  bool string() {
    ++at_;  // The opening quote.
    while (!take("\"")) {
      if (at_ == text_.size()) return expected("a closing quote");
      if (!(take("\\") ? escape() : character())) return false;
    }
    return true;
  }

  bool character() {
    if (static_cast<unsigned char>(peek()) < 0x20) {
      return fail("a control character in a string must be escaped");
    }
    std::size_t next = at_;
    if (utf8::next(text_, next) == utf8::kReplacement && next == at_ + 1) return fail("invalid UTF-8");
    at_ = next;
    return true;
  }

  bool escape() {
    if (!take("u")) return take_one_of("\"\\/bfnrt") || expected("an escape, such as \\n or \\\\");
    for (int i = 0; i < 4; ++i, ++at_) {
      if (hex_value(peek()) < 0) return expected("a hexadecimal digit");
    }
    return true;
  }

  bool number() {
    take("-");
    if (!take("0") && !digits()) return false;
    if (take(".") && !digits()) return false;
    if (!take_one_of("eE")) return true;
    take_one_of("+-");
    return digits();
  }

  bool digits() {
    if (!is_digit(peek())) return expected("a digit");
    while (is_digit(peek())) ++at_;
    return true;
  }

  char peek() const { return at_ < text_.size() ? text_[at_] : '\0'; }

  bool take(std::string_view word) {
    const bool found = text_.substr(at_).starts_with(word);
    if (found) at_ += word.size();
    return found;
  }

  bool take_one_of(std::string_view characters) {
    const bool found = characters.find(peek()) != std::string_view::npos;
    if (found) ++at_;
    return found;
  }

  void skip_space() {
    while (is_space(peek())) ++at_;
  }

  bool expected(std::string_view what) {
    if (at_ == text_.size()) return fail(fmt::format("expected {}, but the text ends", what));
    return fail(fmt::format("expected {}, found '{}'", what, excerpt(text_.substr(at_), 12)));
  }

  bool fail(std::string problem) {
    error_ = SyntaxError{at_, std::move(problem)};
    return false;
  }

  std::string_view text_;
  std::size_t max_depth_;
  std::size_t at_ = 0;
  std::optional<SyntaxError> error_;
};

}  // namespace

std::string SyntaxError::message() const {
  return fmt::format("invalid JSON at byte {}: {}", offset + 1, problem);
}

std::optional<SyntaxError> validate(std::string_view text, std::size_t max_depth) {
  if (!trim(text).starts_with('{')) return validate_plainly(text, max_depth);
  static const Projection nothing;
  thread_local Fields fields;
  return nothing.validate_and_scan(text, fields, max_depth);
}

std::optional<SyntaxError> validate_plainly(std::string_view text, std::size_t max_depth) {
  return Validator{text, max_depth}.run();
}

}  // namespace ep::json
