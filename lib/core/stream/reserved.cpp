#include "core/stream/reserved.hpp"

#include "core/json/text.hpp"
#include "core/json/walk.hpp"

namespace ep {
namespace {

constexpr std::string_view kEscapedUnderscore = "\\u005f";

// Such a key ends in `ep"` after an underscore, unless it hides behind escapes.
bool may_have_reserved_key(std::string_view object) {
  return object.find("_ep\"") != std::string_view::npos || object.find("\\u00") != std::string_view::npos;
}

// Copies `object`, and lets `respell` write the start of each reserved key; it returns the bytes it replaced.
template <typename Respell>
std::string_view respell_reserved_keys(std::string_view object, Buffer& scratch, Respell respell) {
  if (!may_have_reserved_key(object)) return object;
  scratch.clear();
  const char* copied = object.data();
  for (const json::Member& member : json::Members{object}) {
    if (member.key[1] != '_' && member.key[1] != '\\') continue;
    const std::string name = json::unquote(member.key);
    if (!is_reserved_name(name)) continue;
    const char* const start = member.key.data() + 1;
    scratch.append({copied, start});
    copied = start + respell(name, *start);
  }
  if (copied == object.data()) return object;
  scratch.append({copied, object.end()});
  return scratch.view();
}

}  // namespace

bool is_reserved_name(std::string_view name) {
  return name.starts_with('_') && name.ends_with("ep") && name.find_first_not_of('_') == name.size() - 2;
}

std::string_view protect_reserved_keys(std::string_view object, Buffer& scratch) {
  return respell_reserved_keys(object, scratch, [&](std::string_view /*name*/, char /*first*/) {
    scratch.push_back('_');
    return 0;
  });
}

std::string_view restore_reserved_keys(std::string_view object, Buffer& scratch) {
  return respell_reserved_keys(object, scratch, [](std::string_view name, char first) -> std::size_t {
    if (name == "_ep") return 0;
    return first == '_' ? 1 : kEscapedUnderscore.size();
  });
}

}  // namespace ep
