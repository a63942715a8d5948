#include "sql/compiler/path_parser.hpp"

#include <fmt/format.h>

#include "core/base/diagnostic.hpp"
#include "core/base/text.hpp"
#include "sql/compiler/lexer.hpp"
#include "sql/compiler/parser.hpp"

namespace ep::sql {
namespace {

json::Step path_step(Tokens& tokens) {
  if (tokens.accept("[ ]")) return {.kind = json::Step::Kind::kEveryElement};
  tokens.expect("[");
  const std::optional<std::int64_t> index = tokens.current().integer();
  if (!index || *index < 1) tokens.fail("an index", "the first element is [1], and every element is []");
  tokens.take();
  tokens.expect("]");
  return {.kind = json::Step::Kind::kElement, .index = static_cast<std::size_t>(*index)};
}

}  // namespace

json::Path parse_path(std::string_view label, std::string_view text) {
  return diagnosing(label, text, [&] {
    constexpr const char* kHint = "a name with spaces or punctuation needs backticks: `unit price`";
    Tokens tokens{text, 0};
    json::Path path;
    do {
      if (!tokens.current().is_name()) tokens.fail("the name of a property", kHint);
      path.push_back({.name = tokens.take().text});
      while (tokens.at("[")) path.push_back(path_step(tokens));
      if (path.size() > kMaxHeight) tokens.fail(fmt::format("at most {} steps in a path", kMaxHeight));
    } while (tokens.accept("."));
    // What looks like a comment is more probably the rest of a name.
    const Span rest{tokens.since(0).end, text.size()};
    if (tokens.at(",") && label.starts_with("--")) {
      throw Diagnostic{rest, "expected one path", fmt::format("for several, repeat {}", label)};
    }
    if (!trim(tokens.text_of(rest)).empty()) throw Diagnostic{rest, "expected the path to end here", kHint};
    return path;
  });
}

}  // namespace ep::sql
