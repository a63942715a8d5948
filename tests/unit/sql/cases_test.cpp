// Runs the cases in data/expressions, whose README gives their format, and the registry's examples.
#include <algorithm>
#include <cmath>
#include <filesystem>
#include <fstream>

#include "core/json/text.hpp"
#include "core/json/walk.hpp"
#include "sql/compiler/registry.hpp"
#include "sql/value/numeral.hpp"
#include "support/catch.hpp"
#include "support/expression_harness.hpp"

namespace ep::test {
namespace {

const std::filesystem::path kFolder = "data/expressions";

std::vector<std::string> lines_of(const std::filesystem::path& path) {
  std::ifstream in{path};
  REQUIRE(in.good());
  std::vector<std::string> lines;
  for (std::string line; std::getline(in, line);) lines.push_back(line);
  return lines;
}

std::string named_event(std::string_view name) {
  static const std::string events = [] {
    std::string text;
    for (const std::string& line : lines_of(kFolder / "events.json")) text += line;
    Buffer compact;
    json::append_compact(compact, text);
    return compact.str();
  }();
  return std::string{json::find_member(events, name)};
}

template <typename Item>
std::vector<Item> all(json::Items<Item> items) {
  std::vector<Item> list;
  for (const Item& item : items) list.push_back(item);
  return list;
}

// Exact numbers must have the same digits, so that a wrong scale shows. The order of members does not count.
bool agrees(std::string_view got, std::string_view wanted, double tolerance) {
  if (json::kind_of(got) != json::kind_of(wanted)) return false;
  const auto same = [&](std::string_view a, std::string_view b) { return agrees(a, b, tolerance); };
  switch (json::kind_of(wanted)) {
    case json::Kind::kString: return json::unquote(got) == json::unquote(wanted);
    case json::Kind::kArray:
      return std::ranges::equal(all(json::Elements{got}), all(json::Elements{wanted}), same);
    case json::Kind::kObject: {
      const std::vector<json::Member> members = all(json::Members{wanted});
      return members.size() == all(json::Members{got}).size() &&
             std::ranges::all_of(members, [&](const json::Member& member) {
               return same(json::find_member(got, json::unquote(member.key)), member.value);
             });
    }
    case json::Kind::kNumber:
      return got == wanted ||
             (tolerance > 0 && read_numeral(got) &&
              std::abs(read_double(got) - read_double(wanted)) <= tolerance * std::abs(read_double(wanted)));
    default: return got == wanted;
  }
}

void check_case(const std::string& got, const std::string& wanted) {
  for (const std::string kind : {"error:", "mistake:"}) {
    if (!wanted.starts_with(kind)) continue;
    CHECK_THAT(got.substr(0, kind.size()), contains(kind));
    if (wanted != kind) CHECK_THAT(got, contains(wanted.substr(kind.size() + 1)));
    return;
  }
  CHECK(got == wanted);
}

void run_file(const std::filesystem::path& path) {
  constexpr std::string_view kArrow = " ==> ";
  const std::vector<std::string> lines = lines_of(path);
  std::string event = "{}";
  std::string zone = "UTC";
  for (std::size_t i = 0; i < lines.size(); ++i) {
    const std::string& line = lines[i];
    INFO(path.string() << ':' << i + 1 << ": " << line);
    if (line.starts_with("@event ")) {
      event = line.ends_with('}') ? line.substr(7) : named_event(line.substr(7));
    } else if (line.starts_with("@zone ")) {
      zone = line.substr(6);
    } else if (!line.empty() && !line.starts_with('#')) {
      const std::size_t arrow = line.find(kArrow);
      REQUIRE(arrow != std::string::npos);
      const std::string got = evaluate(line.substr(0, arrow), event, zone);
      std::string wanted = line.substr(arrow + kArrow.size());
      const std::size_t first = i;
      while (i + 1 < lines.size() && lines[i + 1].starts_with("> ")) {
        wanted += (i == first ? ' ' : '\n') + lines[i + 1].substr(2);
        ++i;
      }
      if (i == first) {
        check_case(got, wanted);
      } else {
        CHECK(got == wanted);
      }
    }
  }
}

}  // namespace

TEST_CASE("expressions give the answers recorded from Flink") {
  for (const std::string& line : lines_of(kFolder / "flink.jsonl")) {
    const auto text = [&](std::string_view name) { return json::unquote(json::find_member(line, name)); };
    const std::string got = evaluate(text("expr"), named_event(text("event")));
    INFO(line << "\ngot " << got);
    const bool failed = got.starts_with("error: ") || got.starts_with("mistake: ");
    if (json::find_member(line, "error") == "true") {
      CHECK(failed);
    } else {
      const auto has = [&](const char* type) { return text("type").find(type) != std::string::npos; };
      const double tolerance = has("FLOAT") ? 1e-6 : (has("DOUBLE") ? 1e-14 : 0);
      CHECK((!failed && agrees(got, json::find_member(line, "value"), tolerance)));
    }
  }
}

TEST_CASE("expressions give the answers in the text files") {
  for (const auto& entry : std::filesystem::directory_iterator{kFolder}) {
    if (entry.path().extension() == ".txt") run_file(entry.path());
  }
}

TEST_CASE("every function is documented, and its examples are true") {
  const sql::Registry& registry = *functions::standard_language().functions;
  for (const sql::Registry::Family& family : registry.families()) {
    for (const sql::Function& function : family.functions) {
      INFO(function.name);
      CHECK(registry.find(function.name) == &function);
      CHECK(function.summary.ends_with('.'));
      CHECK_THAT(functions::help_function(function.name), contains(std::string{function.summary}));
      CHECK_FALSE(function.examples[0].expression.empty());
      for (const sql::Example& example : function.examples) {
        INFO(example.expression);
        if (!example.expression.empty()) CHECK(evaluate(example.expression) == std::string{example.result});
      }
    }
  }
}

}  // namespace ep::test
