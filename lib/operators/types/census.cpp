#include "operators/types/census.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <utility>

#include "core/base/error.hpp"
#include "core/base/text.hpp"
#include "operators/types/names.hpp"

namespace ep::types {
namespace {

// These are enough to suggest a spelling from, however many or long the types in a stream are.
constexpr std::size_t kMaxUnknownTypes = 1000;
constexpr std::size_t kMaxUnknownTypeBytes = 200;

constexpr std::size_t kTypesListed = 8;
constexpr std::size_t kMaxWarnings = 10;
// How long a live stream may go on before a type that looks misspelt is pointed out.
constexpr Duration kLiveDelay = std::chrono::seconds{5};

std::string list_names(const std::vector<std::string>& names) {
  std::string text;
  for (std::size_t i = 0; i < std::min(names.size(), kTypesListed); ++i) {
    text += (i == 0 ? "" : ", ") + spell_name(names[i]);
  }
  return names.size() > kTypesListed ? text + ", ..." : text;
}

}  // namespace

Census::Census(std::span<const std::string> wanted) : missing_(wanted.size()) {
  for (const std::string& name : wanted) {
    wanted_.push_back({name});
    if (!name.empty()) shapes_ |= shape_of(name);
  }
}

[[gnu::noinline]] bool Census::remember_unknown(std::string_view name) {
  if (unknown_types_.size() >= kMaxUnknownTypes || name.size() > kMaxUnknownTypeBytes) return false;
  return !unknown_types_.contains(name) && unknown_types_.emplace(name).second;
}

// A topic `order` may well hold shipments too. Each would count as an order, which nothing ships.
void Census::note_in_stream(std::size_t type, std::string_view name) {
  Wanted& stream = wanted_[type];
  (name == stream.name ? stream.stream_has_it : stream.stream_has_others) = true;
  if (!stream.stream_has_it || !stream.stream_has_others) return;
  throw UsageError{
      fmt::format("{0} is both a value of --type and the name of a stream that has other values too, so "
                  "those events would count as {0}; give its ep-source another --name",
                  excerpt(stream.name))};
}

void Census::absorb(const Census& other) {
  has_events_ = has_events_ || other.has_events_;
  for (std::size_t type = 0; type < wanted_.size(); ++type) {
    if (other.has_occurred(type)) note_wanted(type);
    wanted_[type].stream_has_it |= other.wanted_[type].stream_has_it;
    wanted_[type].stream_has_others |= other.wanted_[type].stream_has_others;
  }
  for (const std::string& name : other.unknown_types_) note_unwanted(name);
}

bool Census::has_occurred(std::string_view name) const {
  return std::ranges::any_of(wanted_, [&](const Wanted& type) { return type.occurred && type.name == name; });
}

void Census::check_live(Duration since_first_event, Output& out) {
  if (since_first_event < kLiveDelay || std::exchange(checked_live_, true)) return warn_of_variants(out);
  warn("has not occurred so far", /*only_misspellings=*/true, {}, out);
}

void Census::warn_of_variants(Output& out) {
  std::map<std::string, std::string_view> by_folded_name;
  for (const std::string& name : unknown_types_)
    raise_to(by_folded_name[to_lower(trim(name))], std::string_view{name});
  for (Wanted& type : wanted_) {
    const auto variant = by_folded_name.find(to_lower(type.name));
    if (!type.occurred || variant == by_folded_name.end() || std::exchange(type.has_variant, true)) continue;
    out.warn(fmt::format("warning: events of the type {} do not count as {}; case and spaces matter",
                         spell_name(variant->second), spell_name(type.name)));
  }
}

void Census::warn(std::string_view predicate, bool only_misspellings, std::span<const std::string> among,
                  Output& out) {
  if (!has_events_) return;
  warn_of_variants(out);
  std::vector<std::string> unknown{unknown_types_.begin(), unknown_types_.end()};
  std::ranges::sort(unknown);
  std::vector<std::string> occurred;
  for (const Wanted& type : wanted_) {
    if (type.occurred) occurred.push_back(type.name);
  }
  std::vector<std::string> seen = unknown;
  seen.insert(seen.end(), occurred.begin(), occurred.end());
  std::ranges::sort(seen);
  // No type is a misspelling of another in the same pattern.
  std::vector<std::string> others = among.empty() || only_misspellings ? unknown : seen;
  for (const std::string& name : among) std::erase(others, name);

  std::size_t warnings = 0;
  for (Wanted& type : wanted_) {
    if (type.occurred || type.warned || (!among.empty() && std::ranges::count(among, type.name) == 0))
      continue;
    std::optional<std::string> meant = nearest(type.name, others);
    // Names that are merely near, such as logon and logoff, are usual among those that are wanted.
    if (!meant && only_misspellings) {
      const auto slip = std::ranges::find_if(
          occurred, [&](const std::string& name) { return is_slip_for(type.name, name); });
      if (slip == occurred.end()) continue;
      meant = *slip;
    }
    std::string hint = "events get types from --type, --define, NAME=INPUT or their stream's name";
    if (!seen.empty()) hint = "those that did: " + list_names(seen);
    if (meant) hint = "did you mean " + spell_name(*meant) + '?';
    out.warn(fmt::format("warning: the type {} {}; {}", spell_name(type.name), predicate, hint));
    type.warned = true;
    if (++warnings == kMaxWarnings) return;
  }
}

void Census::save(StateWriter& out) const {
  out.number(wanted_.size() - missing_);
  for (const Wanted& type : wanted_) {
    if (!type.occurred) continue;
    out.text(type.name);
    out.flag(type.stream_has_it);
    out.flag(type.stream_has_others);
  }
}

void Census::restore(StateReader& in) {
  for (std::size_t left = in.count(); left > 0; --left) {
    const auto type = std::ranges::find(wanted_, in.text(), &Wanted::name);
    const bool stream_has_it = in.flag();
    const bool stream_has_others = in.flag();
    if (type == wanted_.end()) continue;
    note_wanted(static_cast<std::size_t>(type - wanted_.begin()));
    type->stream_has_it = stream_has_it;
    type->stream_has_others = stream_has_others;
  }
}

}  // namespace ep::types
