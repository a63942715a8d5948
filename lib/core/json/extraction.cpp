#include "core/json/extraction.hpp"

#include <bit>

#include "core/base/error.hpp"
#include "core/base/simd.hpp"
#include "core/base/utf8.hpp"
#include "core/json/comma_finder.hpp"
#include "core/json/fast_validator.hpp"
#include "core/json/text.hpp"

namespace ep::json {
namespace {

// Finds the wanted members of one object, given the brace or the comma before each. A later member overwrites
// an earlier one of the same name.
class MemberMatcher {
 public:
  MemberMatcher(Nodes nodes, Slot parent, std::string_view object, std::string_view* values,
                std::uint64_t also_initials = 0)
      : nodes_(nodes),
        children_(nodes[parent].children),
        initials_(nodes[parent].initials | also_initials),
        last_(&object.back()),
        values_(values) {}

  [[gnu::always_inline]] void take(const char* window, Mask separators) {
    for (; separators != 0; separators &= separators - 1) {
      const char* const separator = window + std::countr_zero(separators);
      if (open_ != 0) close(separator);
      const char* const key = skip_space(separator + 1);
      if (*key == '"' && (initials_ & initial_bit(key[1])) != 0) consider(key);
    }
  }
  [[gnu::always_inline]] void finish() {
    if (open_ != 0) close(last_);
  }

  bool valid() const { return valid_; }
  bool saw_underscore() const { return saw_underscore_; }

 private:
  [[gnu::always_inline]] void consider(const char* key) {
    saw_underscore_ |= key[1] == '_' || key[1] == '\\';
    for (const Slot child : children_) {
      const char* const end = match(key, nodes_[child].name);
      if (end == nullptr) continue;
      const char* const colon = skip_space(end);
      if (*colon != ':') return;
      open_ = child;
      value_ = colon + 1;
      return;
    }
  }

  [[gnu::always_inline]] void close(const char* end) {
    values_[open_] = value_between(value_, end);
    valid_ &= !values_[open_].empty();
    open_ = 0;
  }

  // Returns the position after the key, if it spells `name`.
  [[gnu::always_inline]] const char* match(const char* key, std::string_view name) const {
    const char* at = key + 1;
    if (last_ - at <= static_cast<std::ptrdiff_t>(name.size())) return nullptr;
    for (const char c : name) {
      if (*at == '\\') return match_escaped(key, last_, name);
      if (*at != c || c == '"') return nullptr;
      ++at;
    }
    return *at == '"' ? at + 1 : nullptr;
  }

  [[gnu::noinline, gnu::cold]] static const char* match_escaped(const char* key, const char* limit,
                                                                std::string_view name) {
    thread_local Buffer scratch;
    const char* const end = skip_key(key, limit);
    try {
      return end != nullptr && unquote({key, end}, scratch) == name ? end : nullptr;
    } catch (const RecordError&) {
      return nullptr;
    }
  }

  Nodes nodes_;
  std::span<const Slot> children_;
  std::uint64_t initials_;
  const char* last_;
  std::string_view* values_;
  Slot open_ = 0;  // The member whose value, at value_, ends at the next separator.
  const char* value_ = nullptr;
  bool valid_ = true;
  bool saw_underscore_ = false;
};

// `object` lies in `whole`, which is at least a window long or has a PaddedText's padding.
template <typename Vector>
[[gnu::always_inline]] inline bool skim_object(MemberMatcher matcher, std::string_view object,
                                               std::string_view whole) {
  CommaFinder finder;
  Mask brace = 1;
  for (const char* at = object.data(); at < &object.back(); at += kWindow, brace = 0) {
    const Window<Vector> window{at, whole.end()};
    matcher.take(at, finder.commas(window, before(at, &object.back()) & ~brace) | brace);
    if (object.end() - at <= kWindow) break;
  }
  matcher.finish();
  return matcher.valid() && finder.balanced();
}

// Parents come before their children, so one pass over the nodes reaches every level.
template <typename Vector>
[[gnu::always_inline]] inline bool skim_from(Slot first, Nodes nodes, std::string_view whole,
                                             std::string_view* values) {
  for (Slot slot = first; slot < nodes.size(); ++slot) {
    if (nodes[slot].children.empty()) continue;
    const std::string_view object = slot == 0 ? whole : values[slot];
    if (object.starts_with('{') && !skim_object<Vector>({nodes, slot, object, values}, object, whole)) {
      return false;
    }
  }
  return true;
}

template <typename Vector>
[[gnu::always_inline]] inline bool check_object(Nodes nodes, std::string_view object,
                                                std::string_view* values, std::size_t max_depth,
                                                bool& may_have_reserved_key) {
  MemberMatcher matcher{nodes, 0, object, values, initial_bit('_') | initial_bit('\\')};
  FastValidator validator;
  Mask brace = 1;
  for (const char* at = object.data();; at += kWindow, brace = 0) {
    const Window<Vector> window{at, object.end()};
    matcher.take(at, validator.commas(window, at, before(at, &object.back()) & ~brace) | brace);
    if (object.end() - at <= kWindow) break;
  }
  matcher.finish();
  may_have_reserved_key = matcher.saw_underscore();
  return validator.accepted(max_depth) && (validator.only_ascii() || utf8::is_valid(object)) &&
         skim_from<Vector>(1, nodes, object, values);
}

// Calls `scan(text)` with a text that is long enough for Window.
template <typename Scan>
[[gnu::always_inline]] inline bool scan_padded(Nodes nodes, std::string_view object, std::string_view* values,
                                               const Scan& scan) {
  for (std::size_t slot = 1; slot < nodes.size(); ++slot) values[slot] = {};
  const PaddedText padded{object};
  const bool valid = scan(padded.text());
  if (padded.text().data() == object.data()) return valid;
  for (std::size_t slot = 1; slot < nodes.size(); ++slot) {
    if (!values[slot].empty()) values[slot] = {padded.original(values[slot].data()), values[slot].size()};
  }
  return valid;
}

}  // namespace

bool extract(simd::Instructions instructions, Nodes nodes, std::string_view object,
             std::string_view* values) {
  return scan_padded(nodes, object, values, [&](std::string_view text) {
    return simd::run(instructions,
                     [&]<typename Vector>() { return skim_from<Vector>(0, nodes, text, values); });
  });
}

bool check_and_extract(simd::Instructions instructions, Nodes nodes, std::string_view object,
                       std::string_view* values, std::size_t max_depth, bool& may_have_reserved_key) {
  return scan_padded(nodes, object, values, [&](std::string_view text) {
    return simd::run(instructions, [&]<typename Vector>() {
      return check_object<Vector>(nodes, text, values, max_depth, may_have_reserved_key);
    });
  });
}

}  // namespace ep::json
