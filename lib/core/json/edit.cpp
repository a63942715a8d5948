// Finds the keys that the edits' paths stand for in each object, and applies the tree of edits for those
// keys.
#include "core/json/edit.hpp"

#include <algorithm>

#include "core/json/dotted_keys.hpp"
#include "core/json/edit_tree.hpp"

namespace ep::json {
namespace {

// Events of one stream spell a path in few ways.
constexpr std::size_t kMostVariants = 64;

// The actual paths, in the order in which for_each_path() visits the edits.
using Resolution = std::vector<std::vector<Path>>;

template <typename Visit>
void for_each_path(const Edits& edits, const Visit& visit) {
  for (const Path& path : edits.set) visit(path, Spellings::kPreferred);
  for (const Conversion& conversion : edits.convert) visit(conversion.path, Spellings::kPreferred);
  for (const Path& path : edits.keep) visit(path, Spellings::kPreferred);
  // Otherwise the path would still find a value after it is dropped.
  for (const Path& path : edits.drop) visit(path, Spellings::kAll);
  for (const Rename& rename : edits.rename) visit(rename.path, Spellings::kPreferred);
}

// Hardly any writer spells a printable ASCII character as \u00XX, but a key may hide behind that.
bool has_escaped_ascii(std::string_view text) {
  constexpr std::string_view kStart = "\\u00";
  for (std::size_t at = 0; (at = text.find(kStart, at)) != std::string_view::npos;) {
    at += kStart.size();
    if (at < text.size() && text[at] >= '2' && text[at] <= '7') return true;
  }
  return false;
}

// Repeats each edit for each of its actual paths. `sources` gets the original index of each path that is set.
Edits respell(const Edits& edits, const Resolution& resolution, std::vector<std::size_t>& sources) {
  Edits result;
  auto paths = resolution.begin();
  for (std::size_t i = 0; i < edits.set.size(); ++i) {
    for (const Path& path : *paths++) result.set.push_back(path);
    sources.resize(result.set.size(), i);
  }
  for (const Conversion& conversion : edits.convert) {
    for (const Path& path : *paths++) result.convert.push_back({path, conversion.convert});
  }
  for (std::size_t i = 0; i < edits.keep.size() + edits.drop.size(); ++i) {
    for (const Path& path : *paths++) (i < edits.keep.size() ? result.keep : result.drop).push_back(path);
  }
  for (const Rename& rename : edits.rename) {
    for (const Path& path : *paths++) result.rename.push_back({path, rename.name});
  }
  return result;
}

}  // namespace

struct Editor::State {
  struct Variant {
    Resolution resolution;
    std::vector<std::size_t> sources;
    EditTree tree;
  };

  bool may_have_dotted_key(std::string_view object) const {
    if (dotted_parts.empty()) return false;
    const auto occurs = [&](std::string_view part) { return object.find(part) != std::string_view::npos; };
    return std::ranges::any_of(dotted_parts, occurs) || has_escaped_ascii(object);
  }

  Variant& variant_for(std::string_view object) {
    Resolution resolution;
    for_each_path(edits, [&](const Path& path, Spellings wanted) {
      std::vector<Path>& paths = resolution.emplace_back();
      if (path.size() > 1) paths = find_spellings(object, path, wanted);
      if (paths.empty()) paths.push_back(path);
    });
    const auto known = std::ranges::find(variants, resolution, &Variant::resolution);
    if (known != variants.end()) return *known;
    if (variants.size() == kMostVariants) variants.clear();
    Variant variant{std::move(resolution)};
    variant.tree = EditTree::build(respell(edits, variant.resolution, variant.sources));
    return variants.emplace_back(std::move(variant));
  }

  Edits edits;
  EditTree nested;                        // For an object without dotted keys.
  std::vector<std::string> dotted_parts;  // ".b" and ".c" for a.b.c. A dotted key holds one of them.
  std::vector<Variant> variants;
  std::vector<std::string_view> values;
  Buffer result;
};

Editor::Editor(const Edits& edits) : state_(std::make_unique<State>(State{edits, EditTree::build(edits)})) {
  for_each_path(edits, [&](const Path& path, Spellings /*wanted*/) {
    for (std::size_t i = 1; i < path.size(); ++i) {
      if (path[i - 1].kind != Step::Kind::kMember || path[i].kind != Step::Kind::kMember) continue;
      const std::string& name = path[i].name;
      const auto may_be_escaped = [](char c) {
        return c < ' ' || c > '~' || c == '"' || c == '\\' || c == '/';
      };
      state_->dotted_parts.push_back('.' +
                                     std::string{name.begin(), std::ranges::find_if(name, may_be_escaped)});
    }
  });
}

Editor::Editor(Editor&& other) noexcept = default;
Editor& Editor::operator=(Editor&& other) noexcept = default;
Editor::~Editor() = default;

std::string_view Editor::apply(std::string_view object, std::span<const std::string_view> values) {
  State& state = *state_;
  state.result.clear();
  if (state.may_have_dotted_key(object)) {
    State::Variant& variant = state.variant_for(object);
    state.values.clear();
    for (const std::size_t source : variant.sources) state.values.push_back(values[source]);
    variant.tree.apply(state.result, object, state.values);
  } else {
    state.nested.apply(state.result, object, values);
  }
  return state.result.view();
}

}  // namespace ep::json
