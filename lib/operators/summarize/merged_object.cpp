#include "operators/summarize/merged_object.hpp"

#include <algorithm>
#include <utility>

#include "core/json/text.hpp"
#include "core/json/walk.hpp"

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

std::string_view MergedObject::name_of(const Member& member) const {
  return {texts_.data() + member.begin, member.name_size};
}

std::string_view MergedObject::text_of(const Member& member) const {
  return {name_of(member).end(), member.text_size};
}

void MergedObject::assign(std::string_view name, std::string_view text, EventTime time) {
  Member* const member = find(name);
  if (member == nullptr) return store(members_.emplace_back(Member{.time = time}), name, text);
  if (time < member->time) return;
  member->time = time;
  if (text.size() == member->text_size) {
    std::ranges::copy(text, texts_.data() + member->begin + member->name_size);
    return;
  }
  unused_ += member->name_size + member->text_size;
  store(*member, name, text);
  if (unused_ > texts_.size() / 2) compact();
}

MergedObject::Member* MergedObject::find(std::string_view name) {
  if (members_.size() <= kMostSearched) {
    for (Member& member : members_) {
      if (name_of(member) == name) return &member;
    }
    return nullptr;
  }
  for (std::size_t i = positions_.size(); i < members_.size(); ++i)
    positions_.emplace(name_of(members_[i]), i);
  const auto found = positions_.find(name);
  return found == positions_.end() ? nullptr : &members_[found->second];
}

void MergedObject::store(Member& member, std::string_view name, std::string_view text) {
  member.begin = texts_.size();
  member.name_size = name.size();
  member.text_size = text.size();
  texts_.append(name);
  texts_.append(text);
}

void MergedObject::compact() {
  std::string used;
  used.reserve(texts_.size() - unused_);
  for (Member& member : members_) {
    const std::size_t begin = std::exchange(member.begin, used.size());
    used.append(texts_, begin, member.name_size + member.text_size);
  }
  texts_ = std::move(used);
  unused_ = 0;
}

void MergedObject::append_json(Buffer& out) const {
  out.push_back('{');
  for (const Member& member : members_) {
    if (member.text_size == 0) continue;
    if (out.back() != '{') out.push_back(',');
    out.append(text_of(member));
  }
  out.push_back('}');
}

void MergedObject::clear() {
  members_.clear();
  texts_.clear();
  unused_ = 0;
  if (!positions_.empty()) positions_ = {};
}

void MergedObject::save(StateWriter& out) const {
  out.number(members_.size());
  for (const Member& member : members_) {
    out.text(name_of(member));
    out.text(text_of(member));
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
