#include "core/base/diagnostic.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/base/text.hpp"
#include "core/base/utf8.hpp"

namespace ep {
namespace {

// A long line is shown only this many characters to either side of the place.
constexpr std::size_t kContext = 60;

std::string_view last_characters(std::string_view text, std::size_t count) {
  const std::size_t length = utf8::length(text);
  return length <= count ? text : text.substr(utf8::offset_of(text, length - count));
}

}  // namespace

std::string render(const Diagnostic& diagnostic, std::string_view label, std::string_view text) {
  const std::size_t begin = std::min(diagnostic.span.begin, text.size());
  const std::string_view earlier = text.substr(0, begin);
  const std::string_view before = earlier.substr(earlier.rfind('\n') + 1);
  const std::string_view rest = text.substr(begin, text.find('\n', begin) - begin);
  const std::string_view marked = rest.substr(0, std::max(diagnostic.span.end, begin) - begin);

  const std::string_view near = last_characters(before, kContext);
  const std::string lead = (near.size() < before.size() ? "..." : "") + printable(near);
  const std::size_t carets = std::clamp<std::size_t>(utf8::length(printable(marked)), 1, kContext);
  return fmt::format("{}:{}:{}: {}\n  {}{}\n  {}{}{}{}", label,
                     std::count(earlier.begin(), earlier.end(), '\n') + 1, utf8::length(before) + 1,
                     diagnostic.message, lead, excerpt(rest, 2 * kContext),
                     std::string(utf8::length(lead), ' '), std::string(carets, '^'),
                     diagnostic.hint.empty() ? "" : " ", diagnostic.hint);
}

}  // namespace ep
