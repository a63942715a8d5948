#include "operators/summarize/summary.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/base/text.hpp"
#include "core/json/text.hpp"
#include "sql/compiler/path_parser.hpp"
#include "sql/value/json.hpp"

namespace ep::operators {
namespace {

constexpr std::string_view kIdName = "correlationId";
constexpr std::string_view kIdStart = R"({"correlationId":)";

std::string_view flag_of(const Update& update) {
  if (update.kind == Update::Kind::kSet) return "--set";
  return update.kind == Update::Kind::kLatest ? "--latest" : "--merge";
}

std::string member_name_of(const Update& update) {
  if (update.kind != Update::Kind::kMerge) return parse_name(flag_of(update), update.name);
  const json::Path path = sql::parse_path("--merge", update.text);
  const auto is_member = [](const json::Step& step) { return step.kind == json::Step::Kind::kMember; };
  return std::find_if(path.rbegin(), path.rend(), is_member)->name;
}

}  // namespace

void Summary::save(StateWriter& out) const {
  out.text(id);
  out.optional_time(newest);
  for (const StoredValue& value : values) value.save(out);
  for (const MergedObject& object : merged) object.save(out);
}

void Summary::restore(StateReader& in) {
  id = in.text();
  newest = in.optional_time();
  for (StoredValue& value : values) value.restore(in);
  for (MergedObject& object : merged) object.restore(in);
}

SummaryRules::SummaryRules(const std::vector<Update>& updates, const sql::Language& language,
                           json::Projection& projection) {
  // An expression may read a member that a later flag names, so all are declared first.
  std::vector<std::size_t> positions;
  positions.reserve(updates.size());
  for (const Update& update : updates) positions.push_back(declare(update));
  const sql::Compiler compiler{language, projection, this};
  for (std::size_t i = 0; i < updates.size(); ++i) {
    const Update& update = updates[i];
    const bool is_path = update.kind == Update::Kind::kMerge;
    const std::string text = is_path ? expression_for(sql::parse_path("--merge", update.text)) : update.text;
    rules_.push_back({update.kind, positions[i], compiler.expression(flag_of(update), text)});
  }
}

const SummaryRules::Member* SummaryRules::find_member(std::string_view name) const {
  for (const Member& member : members_) {
    if (member.key.name() == name) return &member;
  }
  return nullptr;
}

std::size_t SummaryRules::declare(const Update& update) {
  const std::string name = member_name_of(update);
  const bool is_merged = update.kind == Update::Kind::kMerge;
  if (name == kIdName) throw UsageError{fmt::format("{}: {} holds the key", flag_of(update), kIdName)};
  if (const Member* known = find_member(name)) {
    if (known->is_merged == is_merged) return known->position;
    throw UsageError{
        fmt::format("{}: {} cannot be both merged and assigned", flag_of(update), excerpt(name))};
  }
  members_.push_back(
      {MemberName{flag_of(update), name}, is_merged, is_merged ? merged_count_++ : values_.size()});
  if (!is_merged) values_.emplace_back();
  return members_.back().position;
}

std::optional<sql::Binding> SummaryRules::bind_property(const sql::Node& property) {
  if (property.names.front() != "_summary") return std::nullopt;
  if (property.names.size() == 1) {
    return sql::Binding{.read = [this](const Event&, Arena& arena) { return read_whole(arena); }};
  }
  const std::string& name = property.names[1];
  if (name == kIdName) {
    return sql::Binding{.read = [this](const Event&, Arena&) { return Value::json(base_->id); },
                        .names_used = 2};
  }
  if (const Member* member = find_member(name)) {
    return sql::Binding{.read = [this, member](const Event&, Arena& arena) { return read(*member, arena); },
                        .names_used = 2};
  }
  std::vector<std::string> names{std::string{kIdName}};
  for (const Member& member : members_) names.push_back(member.key.name());
  const std::optional<std::string> guess = nearest(name, names);
  throw Diagnostic{
      .span = property.span,
      .message = fmt::format("the summary has no member {}", excerpt(name)),
      .hint = guess ? fmt::format("did you mean {}?", *guess) : "--set, --latest and --merge add members"};
}

Value SummaryRules::read(const Member& member, Arena& arena) {
  const std::size_t position = member.position;
  if (!member.is_merged) return (is_changed(position) ? values_ : base_->values)[position].view(arena);
  MergedObject object = base_->merged[position];
  for (const Merge& merge : merges_) {
    if (merge.position == position) object.merge(merge.object, time_, text_);
  }
  text_.clear();
  object.append_json(text_);
  return Value::json(arena.keep(text_.view()));
}

Value SummaryRules::read_whole(Arena& arena) {
  const std::span<Entry> entries = arena.make_array<Entry>(members_.size() + 1);
  std::size_t count = 0;
  entries[count++] = {Value::string(kIdName), Value::json(base_->id)};
  for (const Member& member : members_) {
    const Value value = read(member, arena);
    if (!value.is_null()) entries[count++] = {Value::string(member.key.name()), value};
  }
  return Value::row(entries.first(count));
}

void SummaryRules::reset(Summary& summary, std::string_view id) const {
  summary.id = id;
  summary.newest.reset();
  summary.values.resize(values_.size());
  for (StoredValue& value : summary.values) value.assign({});
  summary.merged.resize(merged_count_);
  for (MergedObject& object : summary.merged) object.clear();
}

void SummaryRules::draft(const Summary& summary, const Event& event) {
  base_ = &summary;
  newest_ = std::max(summary.newest, event.time);
  // An event without a time counts as the newest, so that in a stream without times the last one wins.
  time_ = event.time.value_or(newest_.value_or(kBeginningOfTime));
  const bool is_newest = !newest_ || time_ == *newest_;
  changed_.clear();
  merges_.clear();
  for (const Rule& rule : rules_) {
    if (rule.kind == Update::Kind::kMerge) {
      draft_merge(rule, event);
    } else if (rule.kind == Update::Kind::kSet || is_newest) {
      values_[rule.position].assign(rule.expression.evaluate_verbatim(event));
      if (!is_changed(rule.position)) changed_.push_back(rule.position);
    }
  }
}

void SummaryRules::draft_merge(const Rule& rule, const Event& event) {
  const Value value = rule.expression.evaluate_verbatim(event);
  if (value.is_null()) return;
  const std::string_view object = json_of(value, text_);
  if (json::kind_of(object) != json::Kind::kObject) {
    throw RecordError{
        fmt::format("--merge: {} is not an object: {}", excerpt(rule.expression.text()), excerpt(object))};
  }
  // A part of `_summary` may be overwritten by a later rule.
  const bool lies_in_event = rule.expression.slot().has_value();
  merges_.push_back({rule.position, lies_in_event ? object : rule.expression.arena().keep(object)});
}

void SummaryRules::commit(Summary& summary) {
  summary.newest = newest_;
  for (const std::size_t position : changed_) swap(summary.values[position], values_[position]);
  for (const Merge& merge : merges_) summary.merged[merge.position].merge(merge.object, time_, text_);
}

void SummaryRules::append_members(Buffer& out, const Summary& summary) {
  arena_.reset();
  out.append(kIdStart);
  out.append(summary.id);
  for (const Member& member : members_) {
    if (member.is_merged) {
      member.key.append_to(out);
      summary.merged[member.position].append_json(out);
    } else if (const StoredValue& value = summary.values[member.position]; !value.is_null()) {
      member.key.append_to(out);
      append_json(out, value.view(arena_));
    }
  }
}

}  // namespace ep::operators
