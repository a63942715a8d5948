// What a summary holds, and how an event changes it. When it opens and closes is up to summarize.hpp.
#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "core/base/prefetch.hpp"
#include "operators/common/members.hpp"
#include "operators/summarize/merged_object.hpp"
#include "sql/compiler/expression.hpp"
#include "sql/value/stored_value.hpp"

namespace ep::operators {

struct Summary {
  std::string id;                    // The key, as JSON.
  std::optional<EventTime> newest;   // Of its events.
  std::vector<StoredValue> values;   // Of --set and --latest.
  std::vector<MergedObject> merged;  // Of --merge.

  // See KeyedOperator::prefetch_state().
  void prefetch(int depth) const {
    for (const StoredValue& value : values) depth == 1 ? ep::prefetch(&value) : value.prefetch();
    if (depth > 1) return;
    for (const MergedObject& object : merged) ep::prefetch(&object);
  }

  void save(StateWriter& out) const;
  // Into one that SummaryRules::reset() has prepared.
  void restore(StateReader& in);
};

// One --set, --latest or --merge, as the user typed it.
struct Update {
  enum class Kind { kSet, kLatest, kMerge };

  Kind kind = Kind::kSet;
  std::string name;  // Not for kMerge, whose path gives the name.
  std::string text;  // An expression, or for kMerge a path.
};

// An update has two steps, so that an event that is rejected halfway changes nothing. Expressions that are
// compiled with these bindings read the draft as `_summary`. They refer to this object, so it cannot move.
class SummaryRules final : public sql::Bindings {
 public:
  // Throws UsageError.
  SummaryRules(const std::vector<Update>& updates, const sql::Language& language,
               json::Projection& projection);
  SummaryRules(const SummaryRules&) = delete;
  SummaryRules& operator=(const SummaryRules&) = delete;

  std::optional<sql::Binding> bind_property(const sql::Node& property) override;
  bool has_member(std::string_view name) const { return find_member(name) != nullptr; }

  // Makes `summary` an empty one.
  void reset(Summary& summary, std::string_view id) const;
  // Works out what `event` would make of `summary`. Throws RecordError.
  void draft(const Summary& summary, const Event& event);
  // Turns `summary`, which is the one that was drafted from or its equal, into the draft.
  void commit(Summary& summary);

  // Appends an object without its closing brace.
  void append_members(Buffer& out, const Summary& summary);

 private:
  struct Member {
    MemberName key;
    bool is_merged;
    std::size_t position;  // In Summary::values or Summary::merged.
  };
  struct Rule {
    Update::Kind kind;
    std::size_t position;
    sql::Expression expression;
  };
  struct Merge {
    std::size_t position;
    std::string_view object;
  };

  const Member* find_member(std::string_view name) const;
  std::size_t declare(const Update& update);
  bool is_changed(std::size_t position) const {
    return std::ranges::find(changed_, position) != changed_.end();
  }
  void draft_merge(const Rule& rule, const Event& event);
  Value read(const Member& member, Arena& arena);
  Value read_whole(Arena& arena);

  std::vector<Member> members_;  // In the order of their first mention.
  std::vector<Rule> rules_;
  std::size_t merged_count_ = 0;

  // The draft: how it differs from `base_`.
  const Summary* base_ = nullptr;
  std::optional<EventTime> newest_;
  EventTime time_;
  std::vector<StoredValue> values_;
  std::vector<std::size_t> changed_;  // Positions in `values_`.
  std::vector<Merge> merges_;

  Arena arena_;
  Buffer text_;
};

}  // namespace ep::operators
