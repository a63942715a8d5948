// Editor against a reference that builds a tree and makes one edit at a time.
#include "core/json/edit.hpp"

#include <algorithm>
#include <optional>
#include <random>

#include "core/base/error.hpp"
#include "core/json/text.hpp"
#include "core/json/walk.hpp"
#include "support/catch.hpp"

namespace ep::json {
namespace {

struct Tree {
  Kind kind = Kind::kNull;
  std::string scalar = "null";
  std::vector<Tree> children;
  std::string name;  // As a member.
  std::optional<std::string> new_name;
  bool kept = false;
  bool on_the_way = false;
  bool dropped = false;
};

Tree parse(std::string_view raw, std::string name = {}) {
  Tree tree{.kind = kind_of(raw), .scalar = std::string{raw}, .name = std::move(name)};
  if (tree.kind == Kind::kObject) {
    for (const Member& member : Members{raw})
      tree.children.push_back(parse(member.value, unquote(member.key)));
  } else if (tree.kind == Kind::kArray) {
    for (const std::string_view element : Elements{raw}) tree.children.push_back(parse(element));
  }
  return tree;
}

Kind container_for(const Step& step) {
  return step.kind == Step::Kind::kMember ? Kind::kObject : Kind::kArray;
}

bool leads_to(const Step& step, const Tree& parent, std::size_t position) {
  if (parent.kind != container_for(step)) return false;
  if (step.kind == Step::Kind::kMember) return parent.children[position].name == step.name;
  return step.kind == Step::Kind::kEveryElement || step.index == position + 1;
}

void make_way(Tree& tree, const Step& step) {
  if (tree.kind == Kind::kNull) tree.kind = container_for(step);
  if (tree.kind != container_for(step)) throw RecordError{"in the way"};
  const auto is_named = [&](const Tree& child) { return child.name == step.name; };
  if (tree.kind == Kind::kArray) {
    tree.children.resize(std::max(tree.children.size(), step.index));
  } else if (std::none_of(tree.children.begin(), tree.children.end(), is_named)) {
    tree.children.push_back({.name = step.name});
  }
}

using Visit = std::function<void(Tree&, std::span<const Step>)>;

void follow(Tree& tree, std::span<const Step> rest, const Visit& visit) {
  visit(tree, rest);
  for (std::size_t i = 0; !rest.empty() && i < tree.children.size(); ++i) {
    if (leads_to(rest.front(), tree, i)) follow(tree.children[i], rest.subspan(1), visit);
  }
}

std::string print(const Tree& tree, bool kept) {
  if (tree.kind != Kind::kObject && tree.kind != Kind::kArray) return tree.scalar;
  const auto survives = [&](const Tree& child) {
    return !child.dropped && (kept || child.kept || child.on_the_way);
  };
  std::string text;
  for (const Tree& child : tree.children) {
    const auto replaces = [&](const Tree& other) {
      return survives(other) && other.new_name == child.new_name.value_or(child.name) &&
             (!child.new_name || other.name > child.name);
    };
    if (!survives(child) || std::any_of(tree.children.begin(), tree.children.end(), replaces)) continue;
    if (!text.empty()) text += ',';
    if (tree.kind == Kind::kObject) text += quote(child.new_name.value_or(child.name)) + ':';
    text += print(child, kept || child.kept);
  }
  return tree.kind == Kind::kObject ? '{' + text + '}' : '[' + text + ']';
}

std::string reference(std::string_view object, const Edits& edits, const std::vector<std::string>& values) {
  Tree root = parse(object);
  for (std::size_t i = 0; i < edits.set.size(); ++i) {
    follow(root, edits.set[i], [&](Tree& tree, std::span<const Step> rest) {
      const auto is_every = [](const Step& step) { return step.kind == Step::Kind::kEveryElement; };
      if (rest.empty()) {
        tree = parse(values[i], tree.name);
      } else if (std::none_of(rest.begin(), rest.end(), is_every)) {
        make_way(tree, rest.front());
      }
    });
  }
  for (const Path& path : edits.keep) {
    follow(root, path, [](Tree& tree, std::span<const Step> rest) {
      tree.kept |= rest.empty();
      tree.on_the_way |= !rest.empty() && tree.kind == container_for(rest.front());
    });
  }
  for (const Path& path : edits.drop) {
    follow(root, path, [](Tree& tree, std::span<const Step> rest) { tree.dropped |= rest.empty(); });
  }
  for (const Rename& rename : edits.rename) {
    follow(root, rename.path, [&](Tree& tree, std::span<const Step> rest) {
      if (rest.empty()) tree.new_name = rename.name == tree.name ? std::nullopt : std::optional{rename.name};
    });
  }
  return print(root, edits.keep.empty());
}

class Dice {
 public:
  std::size_t below(std::size_t limit) { return engine_() % limit; }
  std::string name() { return std::string(1, static_cast<char>('a' + below(3))); }

  std::string object(int depth) {
    std::string text;
    const std::size_t first = below(3);
    for (std::size_t i = 0; i < 3; ++i) {
      if (below(4) == 0) continue;
      text += std::string{text.empty() ? "\"" : ",\""} + static_cast<char>('a' + (first + i) % 3) +
              "\":" + value(depth - 1);
    }
    return '{' + text + '}';
  }

  std::string value(int depth) {
    static const std::vector<std::string> scalars{"null", "12.50", "true", R"("}\"[,")"};
    const std::size_t choice = depth > 0 ? below(5) : 0;
    if (choice == 0) return scalars[below(scalars.size())];
    if (choice > 2) return object(depth);
    std::string text;
    for (std::size_t count = below(4); count > 0; --count)
      text += (text.empty() ? "" : ",") + value(depth - 1);
    return '[' + text + ']';
  }

  Path path() {
    Path path{{.name = name()}};
    for (std::size_t count = below(3); count > 0; --count) {
      const auto kind = static_cast<Step::Kind>(below(3));
      path.push_back(
          {kind, kind == Step::Kind::kMember ? name() : "", kind == Step::Kind::kElement ? 1 + below(3) : 0});
    }
    return path;
  }

  std::vector<Path> paths() {
    std::vector<Path> paths(below(2) * (1 + below(3)));
    for (Path& one : paths) one = path();
    return paths;
  }

 private:
  std::mt19937 engine_{7};
};

Path path_of(std::initializer_list<std::string> names) {
  Path path;
  for (const std::string& name : names) {
    path.push_back(name == "[]" ? Step{.kind = Step::Kind::kEveryElement} : Step{.name = name});
  }
  return path;
}

// Here the two differ on purpose: see Edits::set.
bool may_add_elements_too_late(const std::vector<Path>& paths) {
  bool every = false;
  for (const Path& path : paths) {
    for (const Step& step : path) {
      if (every && step.kind == Step::Kind::kElement) return true;
      every |= step.kind == Step::Kind::kEveryElement;
    }
  }
  return false;
}

TEST_CASE("edits agree with a tree that is edited step by step") {
  Dice dice;
  int compared = 0;
  for (int round = 0; round < 4000; ++round) {
    Edits edits{.set = dice.paths(), .keep = dice.paths(), .drop = dice.paths()};
    for (Path& path : dice.paths()) {
      if (path.back().kind == Step::Kind::kMember) edits.rename.push_back({std::move(path), dice.name()});
    }
    if (may_add_elements_too_late(edits.set)) continue;
    Editor editor{edits};
    for (int use = 0; use < 3; ++use) {
      const std::string object = dice.object(3);
      std::vector<std::string> values(edits.set.size());
      for (std::string& value : values) value = dice.value(2);
      const std::vector<std::string_view> views{values.begin(), values.end()};
      std::string expected;
      try {
        expected = reference(object, edits, values);
      } catch (const RecordError&) {
        continue;  // The editor may yet succeed, if what is in the way does not stay.
      }
      std::string command;
      for (std::size_t i = 0; i < values.size(); ++i)
        command += to_string(edits.set[i]) + '=' + values[i] + ' ';
      CAPTURE(object, command);
      REQUIRE(editor.apply(object, views) == expected);
      ++compared;
    }
  }
  CHECK(compared > 7000);
}

TEST_CASE("what is not edited keeps its spacing and its escapes") {
  Editor editor{{.set = {path_of({"b"})}, .drop = {path_of({"a"})}}};
  const std::vector<std::string_view> values{"0"};
  CHECK(editor.apply(R"({"\u0061": 1, "\u0062": 2, "c": [ 1e3 ], "d": "\u00e9"})", values) ==
        R"({"\u0062": 0, "c": [ 1e3 ], "d": "\u00e9"})");
}

TEST_CASE("members that share a name are all dropped") {
  CHECK(Editor{{.drop = {path_of({"a"})}}}.apply(R"({"a":1,"b":2,"a":3})") == R"({"b":2})");
}

TEST_CASE("of members that share a name, the last is edited") {
  CHECK(Editor{{.keep = {path_of({"a", "b"})}}}.apply(R"({"a":{"b":1},"a":2})") == "{}");
  CHECK(Editor{{.rename = {{path_of({"a"}), "c"}}}}.apply(R"({"a":1,"b":2,"a":3})") == R"({"b":2,"c":3})");
  const std::vector<std::string_view> values{"0"};
  CHECK(Editor{{.set = {path_of({"a", "b"})}}}.apply(R"({"a":1,"a":{}})", values) == R"({"a":{"b":0}})");
}

TEST_CASE("an edit finds a dotted key if nothing is nested there") {
  const Path level = path_of({"log", "level"});
  const std::string_view dotted = R"({"log":{"origin":1},"log.level":2})";
  const std::string_view both = R"({"log.level":2,"log":{"level":3}})";
  Editor keep{{.keep = {level}}};
  CHECK(keep.apply(dotted) == R"({"log.level":2})");
  CHECK(keep.apply(both) == R"({"log":{"level":3}})");
  CHECK(keep.apply(R"({"log\u002elevel":2})") == R"({"log\u002elevel":2})");
  CHECK(Editor{{.drop = {path_of({"a", "größe"})}}}.apply(R"({"a.gr\u00f6\u00dfe":1})") == "{}");
  Editor drop{{.drop = {level}}};
  CHECK(drop.apply(dotted) == R"({"log":{"origin":1}})");
  CHECK(drop.apply(both) == R"({"log":{}})");
  CHECK(Editor{{.rename = {{level, "l"}}}}.apply(dotted) == R"({"log":{"origin":1},"l":2})");
  const std::vector<std::string_view> values{"8", "9"};
  CHECK(Editor{{.set = {level, path_of({"log", "new"})}}}.apply(dotted, values) ==
        R"({"log":{"origin":1,"new":9},"log.level":8})");
  CHECK(Editor{{.drop = {path_of({"xs", "[]", "a", "b"})}}}.apply(R"({"xs":[{"a.b":1},{"a":{"b":2}}]})") ==
        R"({"xs":[{},{"a":{}}]})");
}

TEST_CASE("a conversion replaces only what exists") {
  const auto quoting = [](Buffer& out, std::string_view raw) { append_quoted(out, raw); };
  Editor editor{{.convert = {{path_of({"xs", "[]", "n"}), quoting}, {path_of({"absent"}), quoting}}}};
  CHECK(editor.apply(R"({"xs":[{"n":1},{"m":2},3]})") == R"({"xs":[{"n":"1"},{"m":2},3]})");
}

TEST_CASE("a scalar in the way of an assignment is an error, not a loss") {
  const std::vector<std::string_view> values{"0"};
  Editor editor{{.set = {path_of({"a", "b"})}}};
  CHECK_THROWS_WITH(editor.apply(R"({"a":"text"})", values), test::contains("in a, which is not an object"));
}

}  // namespace
}  // namespace ep::json
