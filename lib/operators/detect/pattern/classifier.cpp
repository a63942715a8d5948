#include "operators/detect/pattern/classifier.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/base/text.hpp"
#include "core/json/text.hpp"
#include "operators/detect/pattern/key.hpp"
#include "operators/detect/pattern/lexer.hpp"
#include "sql/value/text.hpp"

namespace ep::pattern {
namespace {

// Enough to suggest a spelling from, however many or long the types in a stream are.
constexpr std::size_t kMaxStrangers = 1000;
constexpr std::size_t kMaxStrangerBytes = 200;

sql::Expression varying(const sql::Compiler& compiler, std::string_view flag, std::string_view text) {
  sql::Expression expression = compiler.expression(flag, text);
  expression.refuse_constant();
  return expression;
}

[[noreturn]] void reject_null_key(const sql::Expression& part) {
  throw RecordError{fmt::format("the key is NULL or missing ({} {})", part.label(), excerpt(part.text()))};
}

}  // namespace

Classifier::Classifier(const Pattern& pattern, const Options& options, const sql::Language& language,
                       json::Projection& projection) {
  for (TermId term = 0; term < pattern.terms.size(); ++term) {
    const std::size_t type = add_type(pattern.terms[term].type);
    types_[type].terms |= only(term);
    all_terms_ |= only(term);
  }
  const sql::Compiler compiler{language, projection};
  if (options.type) {
    type_ = varying(compiler, "--type", *options.type);
    type_slot_ = type_->slot();
  }
  for (const auto& [name, condition] : options.definitions) {
    definitions_.push_back({add_type(name), compiler.predicate("--define", condition)});
  }
  for (const std::string& name : options.input_types) {
    input_types_.push_back(name.empty() ? std::nullopt : std::optional{add_type(name)});
  }
  has_only_named_types_ =
      definitions_.empty() && std::ranges::none_of(input_types_, &std::optional<std::size_t>::has_value);
  add_keys(options, compiler);
  check_keys();
}

std::size_t Classifier::add_type(const std::string& name) {
  if (const Type* known = find_type(name)) return static_cast<std::size_t>(known - types_.data());
  types_.push_back({name});
  return types_.size() - 1;
}

void Classifier::add_keys(const Options& options, const sql::Compiler& compiler) {
  keys_.emplace_back();
  for (const std::string& text : options.keys) keys_[0].parts.push_back(varying(compiler, "--key", text));
  for (const auto& [name, text] : options.keys_for) {
    const std::size_t type = add_type(name);
    if (types_[type].key == 0) {
      types_[type].key = keys_.size();
      keys_.emplace_back();
    }
    keys_[types_[type].key].parts.push_back(varying(compiler, "--key-for", text));
  }
  for (KeyRule& rule : keys_) {
    if (rule.parts.size() == 1) rule.slot = rule.parts[0].slot();
  }
}

// Keys of different shapes could never meet.
void Classifier::check_keys() const {
  const Type* model = nullptr;
  for (const Type& type : types_) {
    if (type.terms == 0) continue;
    const std::size_t parts = keys_[type.key].parts.size();
    if (parts == 0 && keys_.size() > 1) {
      throw UsageError{fmt::format("{} has no key: add --key EXPR, or --key-for {}=EXPR",
                                   spell_name(type.name), printable(type.name))};
    }
    if (model == nullptr) model = &type;
    if (const std::size_t wanted = keys_[model->key].parts.size(); parts != wanted) {
      throw UsageError{
          fmt::format("the key of {} has {}, but that of {} has {}: repeat --key-for for each part",
                      spell_name(model->name), count_of(wanted, "part"), spell_name(type.name), parts)};
    }
  }
}

[[gnu::always_inline]] inline const Classifier::Type* Classifier::find_type(std::string_view name) const {
  for (const Type& type : types_) {
    if (is_same_text(type.name, name)) return &type;
  }
  return nullptr;
}

bool Classifier::find_types(const Event& event) {
  found_.clear();
  found_terms_ = 0;
  const bool named = type_ && find_named_type(event);
  if (!has_only_named_types_ || !event.stream.empty()) find_other_types(event);
  occurred_ |= found_terms_;
  return named || !found_.empty();
}

// Returns whether --type gives a name, be it a stranger's.
inline bool Classifier::find_named_type(const Event& event) {
  const std::string_view raw = type_slot_ ? (*event.fields)[*type_slot_] : std::string_view{};
  if (type_slot_ && json::is_null_or_missing(raw)) return false;
  const std::optional<std::string_view> name =
      raw.starts_with('"') ? json::unquote(raw, scratch_) : compute_type(event);
  if (!name) return false;
  if (const Type* type = find_type(*name)) {
    note_found(*type);
  } else {
    note_stranger(*name);
  }
  return true;
}

[[gnu::noinline]] std::optional<std::string_view> Classifier::compute_type(const Event& event) {
  const Value value = type_->evaluate_verbatim(event);
  if (value.is_null()) return std::nullopt;
  scratch_.clear();
  append_plain_text(scratch_, value, type_->arena());
  return scratch_.view();
}

[[gnu::noinline]] void Classifier::find_other_types(const Event& event) {
  for (const Definition& definition : definitions_) {
    if (definition.condition.holds(event)) note_found(types_[definition.type]);
  }
  if (event.input < input_types_.size() && input_types_[event.input]) {
    note_found(types_[*input_types_[event.input]]);
  }
  if (event.stream.empty()) return;
  const Type* type = find_type(event.stream);
  if (type != nullptr && type->terms != 0) {
    note_found(*type);
  } else {
    note_stranger(event.stream);
  }
}

inline void Classifier::note_found(const Type& type) {
  found_.push_back(&type);
  found_terms_ |= type.terms;
  if (type.terms == 0) note_stranger(type.name);
}

[[gnu::noinline]] void Classifier::remember_stranger(std::string_view name) {
  if (strangers_.size() >= kMaxStrangers || name.size() > kMaxStrangerBytes) return;
  if (!strangers_.contains(name)) strangers_.emplace(name);
}

std::span<const Classifier::Role> Classifier::roles_by_type(const Event& event) {
  roles_.clear();
  const auto join = [&](std::size_t rule, TermSet terms) {
    // With only --key-for, a type that it does not name is in no context.
    if (keys_[rule].parts.empty()) return;
    const std::string_view key = evaluate_key(keys_[rule], event);
    for (Role& role : roles_) {
      if (!is_same_key(role.key, key)) continue;
      role.terms |= terms;
      return;
    }
    roles_.push_back({key, terms});
  };
  // Each rule once, with all its terms. --key serves a type outside the pattern only as a last resort.
  for (std::size_t rule = 0; rule < keys_.size(); ++rule) {
    TermSet terms = 0;
    bool applies = false;
    for (const Type* type : found_) {
      terms |= type->key == rule ? type->terms : 0;
      applies = applies || (type->key == rule && (rule != 0 || type->terms != 0));
    }
    if (applies) join(rule, terms);
  }
  if (roles_.empty()) join(0, 0);
  return roles_;
}

std::string_view Classifier::compute_key(KeyRule& rule, const Event& event) {
  if (rule.parts.empty()) return "null";
  const bool composite = rule.parts.size() > 1;
  rule.text.clear();
  for (const sql::Expression& part : rule.parts) {
    if (composite) rule.text.push_back(rule.text.empty() ? '[' : ',');
    const std::size_t begin = rule.text.size();
    part.append_json(rule.text, event);
    if (json::is_null_or_missing(rule.text.view().substr(begin))) reject_null_key(part);
  }
  if (composite) rule.text.push_back(']');
  return rule.text.view();
}

std::vector<std::string> Classifier::names_seen() const {
  std::vector<std::string> names{strangers_.begin(), strangers_.end()};
  for (const Type& type : types_) {
    if ((type.terms & occurred_) != 0) names.push_back(type.name);
  }
  std::sort(names.begin(), names.end());
  return names;
}

void Classifier::save(StateWriter& out) const { out.number(occurred_); }

void Classifier::restore(StateReader& in) { occurred_ = in.number(); }

}  // namespace ep::pattern
