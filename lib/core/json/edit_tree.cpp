// Checked against a plain reference in tests/unit/json/edit_test.cpp.
#include "core/json/edit_tree.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/base/error.hpp"
#include "core/base/text.hpp"
#include "core/json/text.hpp"

namespace ep::json {
namespace {

using Node = EditTree;

// Keeps a typing mistake from padding each event with gigabytes of nulls.
constexpr std::size_t kMaxSetIndex = 100'000;

Node* find_child(Node& parent, Step::Kind kind, std::string_view name = {}, std::size_t index = 0) {
  for (Node& child : parent.children) {
    if (child.step.kind == kind && child.step.name == name && child.step.index == index) return &child;
  }
  return nullptr;
}

Node& child_for(Node& parent, const Step& step) {
  if (Node* known = find_child(parent, step.kind, step.name, step.index)) return *known;
  Node child;
  if (step.kind == Step::Kind::kMember) child.key = quote(step.name) + ':';
  if (step.kind == Step::Kind::kElement) {
    if (const Node* every = find_child(parent, Step::Kind::kEveryElement)) child = *every;
  }
  child.step = step;
  return parent.children.emplace_back(std::move(child));
}

// Calls `visit(node, rest)` for each node on the way, with the steps that remain.
template <typename Visit>
void follow(Node& node, std::span<const Step> rest, const Visit& visit) {
  visit(node, rest);
  if (rest.empty()) return;
  Node& child = child_for(node, rest.front());
  if (rest.front().kind != Step::Kind::kEveryElement) return follow(child, rest.subspan(1), visit);
  for (Node& element : node.children) {
    if (element.step.kind != Step::Kind::kMember) follow(element, rest.subspan(1), visit);
  }
}

void forget_sets(Node& node) {
  node.value.reset();
  node.needs_object = node.needs_array = false;
  for (Node& child : node.children) forget_sets(child);
}

void add_set(Node& root, const Path& path, std::size_t value) {
  if (std::any_of(path.begin(), path.end(), [](const Step& step) { return step.index > kMaxSetIndex; })) {
    throw UsageError{fmt::format("cannot set {}: the highest index is {}", to_string(path), kMaxSetIndex)};
  }
  follow(root, path, [&](Node& node, std::span<const Step> rest) {
    const auto is_every = [](const Step& step) { return step.kind == Step::Kind::kEveryElement; };
    if (rest.empty()) {
      forget_sets(node);
      node.value = value;
    } else if (std::none_of(rest.begin(), rest.end(), is_every)) {
      node.needs_object |= rest.front().kind == Step::Kind::kMember;
      node.needs_array |= rest.front().kind == Step::Kind::kElement;
      node.place = to_string({path.begin(), path.end() - std::ssize(rest)});
    }
  });
}

void add_keep(Node& root, const Path& path) {
  follow(root, path, [](Node& node, std::span<const Step> rest) {
    if (rest.empty()) {
      node.kept = true;
    } else if (rest.front().kind == Step::Kind::kMember) {
      node.keeps_members = true;
    } else {
      node.keeps_elements = true;
    }
  });
}

void add_rename(Node& root, const Rename& rename) {
  if (rename.path.back().kind != Step::Kind::kMember) {
    throw UsageError{
        fmt::format("cannot rename {}: an array's elements have no names", to_string(rename.path))};
  }
  follow(root, rename.path, [&](Node& node, std::span<const Step> rest) {
    if (rest.size() == 1) child_for(node, {.name = rename.name});
    if (!rest.empty()) return;
    node.key = quote(rename.name) + ':';
    node.renamed = node.step.name != rename.name;
  });
}

// Of members that end up with one name, a renamed one wins, and of those the one whose old name sorts last.
void find_replacements(Node& parent) {
  for (Node& child : parent.children) {
    find_replacements(child);
    for (std::size_t i = 0; i < parent.children.size(); ++i) {
      const Node& other = parent.children[i];
      if (other.renamed && other.key == child.key && (!child.renamed || other.step.name > child.step.name)) {
        child.replaced_by.push_back(i);
      }
    }
  }
}

// One application of the tree to a text. `kept` says that the value at hand lies in one that is kept whole.
class Pass {
 public:
  Pass(Buffer& out, std::span<const std::string_view> values) : out_(out), values_(values) {}

  void write(Node& node, std::string_view raw, bool kept) {
    if (!node.convert) return write_unconverted(node, raw, kept);
    if (node.children.empty()) return node.convert(out_, raw);
    Buffer edited;  // Rare: a value is edited inside, and converted as well.
    Pass{edited, values_}.write_unconverted(node, raw, kept);
    node.convert(out_, edited.view());
  }

 private:
  // What stands at `node` before the edits inside it. `raw` is empty if the event has nothing there.
  std::string_view starting_value(const Node& node, std::string_view raw) const {
    if (node.value) raw = values_[*node.value];
    if (!node.needs_object && !node.needs_array) return raw;
    if (is_null_or_missing(raw)) raw = node.needs_object ? "{}" : "[]";
    if (node.needs_object) require(Kind::kObject, node, raw);
    if (node.needs_array) require(Kind::kArray, node, raw);
    return raw;
  }

  static void require(Kind kind, const Node& node, std::string_view raw) {
    if (kind_of(raw) == kind) return;
    throw RecordError{fmt::format("cannot set anything in {}, which is not {}: {}", node.place,
                                  describe(kind), excerpt(raw))};
  }

  static bool survives(const Node& node, std::string_view raw, bool kept) {
    if (raw.empty() || node.dropped) return false;
    return kept || node.kept || (node.keeps_members && kind_of(raw) == Kind::kObject) ||
           (node.keeps_elements && kind_of(raw) == Kind::kArray);
  }

  bool is_replaced(const Node& parent, const Node& child, bool kept) const {
    return std::ranges::any_of(child.replaced_by, [&](std::size_t index) {
      const Node& other = parent.children[index];
      return survives(other, starting_value(other, other.raw), kept);
    });
  }

  void write_unconverted(Node& node, std::string_view raw, bool kept) {
    const Kind kind = node.children.empty() ? Kind::kMissing : kind_of(raw);
    if (kind == Kind::kObject) return write_object(node, raw, kept || node.kept);
    if (kind == Kind::kArray) return write_array(node, raw, kept || node.kept);
    out_.append(raw);
  }

  void write_object(Node& node, std::string_view object, bool kept) {
    for (Node& child : node.children) child.raw = {};
    node.members.clear();
    for (const Member& member : Members{object}) {
      Node* child = find_child(node, Step::Kind::kMember, unquote(member.key, name_));
      if (child != nullptr) child->raw = member.value;
      if (child != nullptr || kept) node.members.emplace_back(member, child);
    }

    out_.push_back('{');
    const char* previous_end = nullptr;
    for (const auto& [member, child] : node.members) {
      if (child == nullptr) {
        copy(member.text(), previous_end, '{');
      } else if (member.value.data() == child->raw.data()) {
        write_member(node, *child, member, kept);
      }
      previous_end = member.value.data() + member.value.size();
    }
    for (Node& child : node.children) {
      if (child.raw.empty() && child.step.kind == Step::Kind::kMember) write_member(node, child, {}, kept);
    }
    out_.push_back('}');
  }

  // `member` is empty if the object has none of the child's name.
  void write_member(const Node& parent, Node& child, const Member& member, bool kept) {
    const std::string_view raw = starting_value(child, member.value);
    if (!survives(child, raw, kept) || is_replaced(parent, child, kept)) return;
    separate('{');
    const bool has_own_key = !member.key.empty() && !child.renamed;
    out_.append(has_own_key ? std::string_view{member.key.begin(), member.value.begin()} : child.key);
    write(child, raw, kept);
  }

  void write_array(Node& node, std::string_view array, bool kept) {
    Node* every = find_child(node, Step::Kind::kEveryElement);
    out_.push_back('[');
    std::size_t index = 0;
    const char* previous_end = nullptr;
    const auto write_next = [&](std::string_view element) {
      Node* own = find_child(node, Step::Kind::kElement, {}, ++index);
      if (Node* child = own ? own : every) {
        write_element(*child, element, kept);
      } else if (kept) {
        copy(element, previous_end, '[');
      }
    };
    for (const std::string_view element : Elements{array}) {
      write_next(element);
      previous_end = element.data() + element.size();
    }
    previous_end = nullptr;
    const std::size_t length = node.needs_array ? least_length(node) : 0;
    for (std::size_t i = index; i < length; ++i) write_next("null");
    out_.push_back(']');
  }

  static std::size_t least_length(const Node& array) {
    std::size_t length = 0;
    for (const Node& child : array.children) {
      if (child.value || child.needs_object || child.needs_array) length = std::max(length, child.step.index);
    }
    return length;
  }

  void write_element(Node& child, std::string_view element, bool kept) {
    const std::string_view raw = starting_value(child, element);
    if (!survives(child, raw, kept)) return;
    separate('[');
    write(child, raw, kept);
  }

  // An untouched item brings along the comma and the spacing that stood before it.
  void copy(std::string_view item, const char* previous_end, char opening) {
    if (previous_end && out_.back() != opening) return out_.append({previous_end, item.data() + item.size()});
    separate(opening);
    out_.append(item);
  }

  void separate(char opening) {
    if (out_.back() != opening) out_.push_back(',');
  }

  Buffer& out_;
  Buffer name_;
  std::span<const std::string_view> values_;
};

}  // namespace

EditTree EditTree::build(const Edits& edits) {
  EditTree root;
  for (std::size_t i = 0; i < edits.set.size(); ++i) add_set(root, edits.set[i], i);
  for (const Conversion& conversion : edits.convert) {
    follow(root, conversion.path, [&](Node& node, std::span<const Step> rest) {
      if (rest.empty()) node.convert = conversion.convert;
    });
  }
  root.kept = edits.keep.empty();
  for (const Path& path : edits.keep) add_keep(root, path);
  for (const Path& path : edits.drop) {
    follow(root, path, [](Node& node, std::span<const Step> rest) { node.dropped |= rest.empty(); });
  }
  for (const Rename& rename : edits.rename) add_rename(root, rename);
  find_replacements(root);
  return root;
}

void EditTree::apply(Buffer& out, std::string_view object, std::span<const std::string_view> values) {
  Pass{out, values}.write(*this, object, false);
}

}  // namespace ep::json
