// Gives an event its types, and so the terms that it may stand for, and its context.
#pragma once

#include <tsl/robin_set.h>

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/base/hash.hpp"
#include "core/json/text.hpp"
#include "operators/detect/pattern/syntax.hpp"
#include "sql/compiler/expression.hpp"

namespace ep::pattern {

class Classifier {
 public:
  struct Options {
    std::optional<std::string> type;
    std::vector<Named> definitions;
    std::vector<std::string> input_types;  // The NAME of each input, or empty.
    std::vector<std::string> keys;
    std::vector<Named> keys_for;
  };

  // An event's part in one context. Only --key-for can put it in more than one.
  struct Role {
    std::string_view key;  // JSON; `null` if there is only one context.
    TermSet terms = 0;
  };

  // Throws UsageError.
  Classifier(const Pattern& pattern, const Options& options, const sql::Language& language,
             json::Projection& projection);

  // Returns whether the event has any type. Throws RecordError.
  bool find_types(const Event& event);
  // For the same event. They die with it, and at the next call. Throws RecordError if a key is NULL.
  std::span<const Role> roles(const Event& event) {
    if (keys_.size() > 1) return roles_by_type(event);
    only_role_ = {evaluate_key(keys_.front(), event), found_terms_};
    return {&only_role_, 1};
  }

  // 0 if there is only one context.
  std::size_t key_parts() const { return keys_[types_.front().key].parts.size(); }

  // The terms whose types have occurred.
  TermSet occurred() const { return occurred_; }
  // The pattern's names that have occurred, and some of the others: all those seen while one was missing.
  std::vector<std::string> names_seen() const;

  void save(StateWriter& out) const;
  void restore(StateReader& in);

 private:
  // A type that the pattern or an option names.
  struct Type {
    std::string name;
    TermSet terms = 0;
    std::size_t key = 0;  // Its KeyRule.
  };

  struct KeyRule {
    std::vector<sql::Expression> parts;
    std::optional<json::Slot> slot;  // If it is just one property.
    Buffer text;
  };

  struct Definition {
    std::size_t type = 0;
    sql::Expression condition;
  };

  std::size_t add_type(const std::string& name);
  void add_keys(const Options& options, const sql::Compiler& compiler);
  void check_keys() const;
  const Type* find_type(std::string_view name) const;
  bool find_named_type(const Event& event);
  void find_other_types(const Event& event);
  std::optional<std::string_view> compute_type(const Event& event);
  void note_found(const Type& type);
  void note_stranger(std::string_view name) {
    if (occurred_ != all_terms_) remember_stranger(name);
  }
  void remember_stranger(std::string_view name);
  std::span<const Role> roles_by_type(const Event& event);
  static std::string_view evaluate_key(KeyRule& rule, const Event& event) {
    const std::string_view raw = rule.slot ? (*event.fields)[*rule.slot] : std::string_view{};
    return json::is_null_or_missing(raw) ? compute_key(rule, event) : raw;
  }
  static std::string_view compute_key(KeyRule& rule, const Event& event);

  std::vector<Type> types_;
  TermSet all_terms_ = 0;
  std::optional<sql::Expression> type_;
  std::optional<json::Slot> type_slot_;
  std::vector<Definition> definitions_;
  std::vector<std::optional<std::size_t>> input_types_;
  bool has_only_named_types_ = false;
  std::vector<KeyRule> keys_;  // The first is --key.

  TermSet occurred_ = 0;
  tsl::robin_set<std::string, TextHash, std::equal_to<>> strangers_;

  std::vector<const Type*> found_;
  TermSet found_terms_ = 0;
  Role only_role_;
  std::vector<Role> roles_;
  Buffer scratch_;
};

}  // namespace ep::pattern
