#include "operators/merged_object.hpp"

#include <algorithm>

#include "base/prefetch.hpp"
#include "json/text.hpp"
#include "json/walk.hpp"

namespace ep::operators {
namespace {

constexpr std::size_t kMostSearched = 16;

}  // namespace

void MergedObject::merge(std::string_view object, EventTime time, Buffer& scratch) {
  for (const json::Member& member : json::Members{object}) {
    assign(json::unquote(member.key, scratch), json::is_null_or_missing(member.value) ? "" : member.text(),
           time);
  }
}

void MergedObject::assign(std::string_view name, std::string_view text, EventTime time) {
  Member& member = find_or_add(name);
  if (time < member.time) return;
  bytes_ = bytes_ - member.text.size() + text.size();
  member.time = time;
  overwrite(member.text, text);
}

MergedObject::Member& MergedObject::find_or_add(std::string_view name) {
  if (members_.size() <= kMostSearched) {
    for (Member& member : members_) {
      if (is_same_text(member.name, name)) return member;
    }
  } else {
    for (std::size_t i = positions_.size(); i < members_.size(); ++i) positions_.emplace(members_[i].name, i);
    if (const auto found = positions_.find(name); found != positions_.end()) return members_[found->second];
  }
  if (members_.empty()) members_.reserve(4);
  bytes_ += 2 * (sizeof(Member) + name.size());  // Twice, for spare capacity and the index.
  return members_.emplace_back(Member{.time = kBeginningOfTime, .name = std::string{name}});
}

void MergedObject::append_json(Buffer& out) const {
  out.push_back('{');
  for (const Member& member : members_) {
    if (member.text.empty()) continue;
    if (out.back() != '{') out.push_back(',');
    out.append(member.text);
  }
  out.push_back('}');
}

void MergedObject::prefetch_members() const {
  for (std::size_t i = 0; i < std::min(members_.size(), kMostSearched); ++i) prefetch(&members_[i]);
}

void MergedObject::clear() {
  members_.clear();
  if (!positions_.empty()) positions_ = {};
  bytes_ = 0;
}

void MergedObject::save(StateWriter& out) const {
  out.number(members_.size());
  for (const Member& member : members_) {
    out.text(member.name);
    out.text(member.text);
    out.time(member.time);
  }
}

void MergedObject::restore(StateReader& in) {
  for (std::size_t count = in.count(); count > 0; --count) {
    const std::string_view name = in.text();
    const std::string_view text = in.text();
    assign(name, text, in.time());
  }
}

}  // namespace ep::operators
