#include "operators/types/classifier.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/base/text.hpp"
#include "core/json/text.hpp"
#include "operators/types/names.hpp"
#include "sql/compiler/parser.hpp"
#include "sql/value/key.hpp"

namespace ep::types {
namespace {

// Comparing a name with up to this many others is quicker than hashing it.
constexpr std::size_t kFewTypes = 8;

constexpr TypeId kNoType = UINT32_MAX;

enum class Use { kType, kKey, kCondition };

class SingleEventBindings final : public sql::Bindings {
 public:
  std::optional<sql::Binding> bind_call(const sql::Node& call) override {
    if (!call.is_call("PREV")) return std::nullopt;
    throw Diagnostic{call.function_span, "PREV belongs in a pattern's [condition]",
                     "this option sees one event alone; write `reading[temp > PREV(temp)]`"};
  }
};

SharedExpression* compile(SharedExpressions& expressions, Use use, std::string_view flag,
                          std::string_view text) {
  if (use == Use::kKey) sql::refuse_list(flag, text);
  const sql::Node tree = diagnosing(flag, text, [&] { return sql::parse(text); });
  const char* const prefix = use == Use::kCondition ? "" : use == Use::kKey ? "key " : "type ";
  return &expressions.find_or_add(prefix + sql::dump(tree), [&] {
    SingleEventBindings bindings;
    const sql::Compiler compiler{expressions.language(), expressions.projection(), &bindings};
    if (use == Use::kCondition) return compiler.predicate(flag, text, tree);
    sql::Expression expression = compiler.expression(flag, text, tree);
    expression.refuse_constant();
    return expression;
  });
}

}  // namespace

void Role::reject_null_key() const {
  throw RecordError{
      fmt::format("the key is NULL or missing ({} {})", null_part->label(), excerpt(null_part->text()))};
}

Classifier::Classifier(std::span<const std::string> wanted, const Options& options,
                       SharedExpressions& expressions)
    : wanted_(wanted.size()), census_(wanted) {
  type_ids_.max_load_factor(0.2F);  // Collisions cost more than the memory does.
  for (const std::string& name : wanted) add_type(name);
  if (options.type) type_ = compile(expressions, Use::kType, "--type", *options.type);
  for (const auto& [name, condition] : options.definitions) {
    definitions_.push_back({add_type(name), compile(expressions, Use::kCondition, "--define", condition)});
  }
  for (std::size_t input = 0; input < options.input_types.size(); ++input) {
    if (options.input_types[input].empty()) continue;
    input_types_.resize(input + 1);
    input_types_[input] = add_type(options.input_types[input]);
  }
  add_keys(options, expressions);
  check_keys();
  roles_.resize(keys_.size());
}

TypeId Classifier::add_type(const std::string& name) {
  const auto [entry, is_new] = type_ids_.emplace(name, static_cast<TypeId>(types_.size()));
  if (is_new) types_.push_back({name});
  return entry->second;
}

void Classifier::add_keys(const Options& options, SharedExpressions& expressions) {
  keys_.emplace_back();
  for (const std::string& text : options.keys) {
    keys_[0].parts.push_back(compile(expressions, Use::kKey, "--key", text));
  }
  for (const auto& [name, text] : options.keys_for) {
    const TypeId type = add_type(name);
    if (types_[type].key == 0) {
      types_[type].key = keys_.size();
      keys_.emplace_back();
    }
    keys_[types_[type].key].parts.push_back(compile(expressions, Use::kKey, "--key-for", text));
  }
}

// Keys with different numbers of parts could never be equal.
void Classifier::check_keys() const {
  for (const Type& type : std::span{types_}.first(wanted_)) {
    const std::size_t parts = keys_[type.key].parts.size();
    if (parts == 0 && keys_.size() > 1) {
      throw UsageError{fmt::format("{} has no key: add --key EXPR, or --key-for {}=EXPR",
                                   spell_name(type.name), printable(type.name))};
    }
    if (parts != key_parts()) {
      throw UsageError{fmt::format(
          "the key of {} has {}, but that of {} has {}: repeat --key-for for each part",
          spell_name(types_.front().name), count_of(key_parts(), "part"), spell_name(type.name), parts)};
    }
  }
}

// Tells the census of a name that is no type.
inline std::optional<TypeId> Classifier::find_type(std::string_view name) {
  if (types_.size() > kFewTypes) {
    const auto entry = type_ids_.find(name);
    if (entry != type_ids_.end())
      return entry->second == kNoType ? std::nullopt : std::optional{entry->second};
    if (census_.note_unwanted(name)) type_ids_.emplace(name, kNoType);
    return std::nullopt;
  }
  for (TypeId type = 0; type < types_.size(); ++type) {
    if (types_[type].name == name) return type;
  }
  census_.note_unwanted(name);
  return std::nullopt;
}

inline void Classifier::note_found(TypeId type) {
  if (std::ranges::find(found_, type) == found_.end()) found_.push_back(type);
  if (type >= wanted_) return void(census_.note_unwanted(types_[type].name));
  has_wanted_type_ = true;
  census_.note_wanted(type);
}

[[gnu::flatten]] bool Classifier::find_types(const Event& event) {
  found_.clear();
  has_wanted_type_ = false;
  is_typed_only_by_stream_ = false;
  census_.note_event();
  const std::optional<std::string_view> name = type_ != nullptr ? type_->text(event) : std::nullopt;
  if (const std::optional<TypeId> type = name ? find_type(*name) : std::nullopt) note_found(*type);
  if (!definitions_.empty() || !input_types_.empty() || !event.stream.empty()) find_other_types(event, name);
  if (name) is_typed_only_by_stream_ = false;
  return name || !found_.empty();
}

[[gnu::noinline]] void Classifier::find_other_types(const Event& event,
                                                    std::optional<std::string_view> name) {
  for (const Definition& definition : definitions_) {
    if (definition.condition->holds(event)) note_found(definition.type);
  }
  if (event.input < input_types_.size() && input_types_[event.input]) note_found(*input_types_[event.input]);
  if (event.stream.empty()) return;
  const std::optional<TypeId> type = find_type(event.stream);
  if (!type) return;
  if (*type >= wanted_) return void(census_.note_unwanted(event.stream));
  if (name) census_.note_in_stream(*type, *name);
  is_typed_only_by_stream_ = found_.empty();
  note_found(*type);
}

inline void Classifier::read_key(KeyReader& reader, const Event& event, Role& role) {
  const bool composite = reader.parts.size() > 1;
  reader.bytes.clear();
  reader.spelling.clear();
  role.spelling = "null";
  role.null_part = nullptr;
  for (SharedExpression* part : reader.parts) {
    role.spelling = part->json(event);
    if (json::is_null_or_missing(role.spelling)) {
      role.null_part = &part->expression();
      return;
    }
    arena_.reset();
    append_key(reader.bytes, Value::json(role.spelling), arena_);
    if (!composite) break;
    reader.spelling.push_back(reader.spelling.empty() ? '[' : ',');
    reader.spelling.append(role.spelling);
  }
  role.key = reader.bytes.view();
  if (!composite) return;
  reader.spelling.push_back(']');
  role.spelling = reader.spelling.view();
}

[[gnu::flatten]] std::span<const Role> Classifier::roles(const Event& event) {
  if (keys_.size() > 1) return roles_by_type(event);
  Role& role = roles_.front();
  read_key(keys_.front(), event, role);
  role.types.clear();
  for (const TypeId type : found_) {
    if (type < wanted_) role.types.push_back(type);
  }
  return {&role, 1};
}

[[gnu::noinline]] std::span<const Role> Classifier::roles_by_type(const Event& event) {
  role_count_ = 0;
  for (std::size_t key = 0; key < keys_.size(); ++key) {
    const auto uses_it = [&](TypeId type) { return types_[type].key == key && (key != 0 || type < wanted_); };
    if (std::ranges::any_of(found_, uses_it)) add_role(key, event);
  }
  // --key serves a type that is not wanted only if the event has no other key.
  if (role_count_ == 0 && !keys_.front().parts.empty()) add_role(0, event);
  return std::span{roles_}.first(role_count_);
}

// Types whose keys turn out to be equal share a role.
void Classifier::add_role(std::size_t key, const Event& event) {
  Role& added = roles_[role_count_];
  read_key(keys_[key], event, added);
  added.types.clear();
  Role& role = *std::ranges::find_if(roles_, [&](const Role& other) {
    return &other == &added || (!other.null_part && !added.null_part && other.key == added.key);
  });
  if (&role == &added) ++role_count_;
  for (const TypeId type : found_) {
    if (type < wanted_ && types_[type].key == key) role.types.push_back(type);
  }
}

}  // namespace ep::types
