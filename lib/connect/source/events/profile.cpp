#include "connect/source/events/profile.hpp"

#include <algorithm>

#include "connect/source/events/time_finder.hpp"
#include "core/base/error.hpp"
#include "core/base/text.hpp"
#include "core/json/walk.hpp"
#include "sql/calendar/epoch_number.hpp"

namespace ep::source {
namespace {

using json::Kind;

constexpr std::size_t kMostProperties = 500;
constexpr std::size_t kMostExamples = 3;
constexpr std::size_t kExampleLength = 36;
constexpr std::size_t kMostDepth = 12;

template <typename T>
void add_once(std::vector<T>& items, T item) {
  if (std::find(items.begin(), items.end(), item) == items.end()) items.push_back(std::move(item));
}

}  // namespace

void Disorder::add(EventTime time, const std::string& lane) {
  EventTime& newest_in_lane = newest_by_lane_.try_emplace(lane, time).first->second;
  newest_in_lane = std::max(newest_in_lane, time);
  newest = std::max(newest, time);
  oldest = std::min(oldest, time);
  worst = std::max(worst, newest - time);
  worst_in_lane = std::max(worst_in_lane, newest_in_lane - time);
  ++count;
  if (time < newest) ++out_of_order;
}

void Profile::add(std::string_view object, const std::string& lane) {
  ++events_;
  lane_ = lane;
  add_value(object);
}

void Profile::add_value(std::string_view raw) {
  const Kind kind = json::kind_of(raw);
  bool is_leaf = !path_.empty();
  const auto descend = [&](json::Step step, std::string_view value) {
    is_leaf = false;
    path_.push_back(std::move(step));
    add_value(value);
    path_.pop_back();
  };
  if (kind == Kind::kObject && path_.size() < kMostDepth) {
    for (const json::Member& member : json::Members{raw}) {
      descend({.name = json::unquote(member.key)}, member.value);
    }
  } else if (kind == Kind::kArray && path_.size() < kMostDepth) {
    for (const std::string_view element : json::Elements{raw}) {
      descend({json::Step::Kind::kEveryElement}, element);
    }
  }
  if (is_leaf) add_leaf(raw);
}

void Profile::add_leaf(std::string_view raw) {
  const std::string path = json::to_string(path_);
  if (!index_.contains(path)) {
    is_partial_ = properties_.size() == kMostProperties;
    if (is_partial_) return;
    index_[path] = properties_.size();
    properties_.push_back({.path = path});
  }
  Property& property = properties_[index_[path]];
  if (std::exchange(property.last_event, events_) != events_) ++property.events;
  add_once(property.kinds, json::kind_of(raw));
  if (raw == "null") return;
  if (property.examples.size() < kMostExamples) add_once(property.examples, excerpt(raw, kExampleLength));
  add_time(property, raw);
}

void Profile::add_time(Property& property, std::string_view raw) {
  using Role = Property::Role;
  if (property.role == Role::kUnseen) {
    const auto is_member = [](const json::Step& step) { return step.kind == json::Step::Kind::kMember; };
    const bool is_time =
        std::all_of(path_.begin(), path_.end(), is_member) && looks_like_time(path_.back().name, raw, times_);
    property.role = is_time ? Role::kTime : Role::kNoTime;
  }
  if (property.role != Role::kTime) return;
  const std::string text = json::kind_of(raw) == Kind::kString ? json::unquote(raw) : std::string{raw};
  if (property.disorder.count == 0 && property.time_problem.empty() && !times_.has_format()) {
    property.time_problem = calendar::doubt_about_epoch_number(text).value_or("");
  }
  try {
    property.disorder.add(times_.read(text), lane_);
  } catch (const RecordError& error) {
    if (property.time_problem.empty()) property.time_problem = error.what();
  }
}

}  // namespace ep::source
