// Gives an event its types, and the key under which it takes part as each of them.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/base/hash.hpp"
#include "operators/types/census.hpp"
#include "operators/types/options.hpp"
#include "operators/types/shared_expressions.hpp"

namespace ep::types {

// The position of a type among those that the classifier was asked for.
using TypeId = std::uint32_t;

// An event's part under one key. Only --key-for can give an event more than one.
struct Role {
  std::vector<TypeId> types;  // Each once. Empty if the event has only types that were not asked for.
  std::string_view key;       // The bytes of append_key() for each part.
  std::string_view spelling;  // The key as JSON: an array if it is composite, and `null` if it has no parts.
  // The first part of the key that is NULL, if any. Then `key` and `spelling` mean nothing.
  const sql::Expression* null_part = nullptr;

  // Throws RecordError if the key is NULL.
  void require_key() const {
    if (null_part != nullptr) reject_null_key();
  }

 private:
  [[noreturn]] void reject_null_key() const;
};

class Classifier {
 public:
  // `wanted` are the distinct types that the command names, at least one. `expressions` must outlive this
  // object. Throws UsageError.
  Classifier(std::span<const std::string> wanted, const Options& options, SharedExpressions& expressions);

  // Returns whether the event has any type, wanted or not. Call SharedExpressions::begin_event() first.
  // Throws RecordError.
  bool find_types(const Event& event);

  // The next three are about the same event.
  bool has_wanted_type() const { return has_wanted_type_; }
  // Whether it would have no type if the name of its stream were not wanted.
  bool is_typed_only_by_stream() const { return is_typed_only_by_stream_; }
  // The result dies with the event, and at the next call. Throws RecordError.
  std::span<const Role> roles(const Event& event);

  // 0 if all events share one key.
  std::size_t key_parts() const { return keys_[types_.front().key].parts.size(); }

  Census& census() { return census_; }
  const Census& census() const { return census_; }

 private:
  // A type that is wanted, or that an option names. The wanted ones come first.
  struct Type {
    std::string name;
    std::size_t key = 0;  // An index into `keys_`.
  };

  struct KeyReader {
    std::vector<SharedExpression*> parts;
    Buffer bytes;
    Buffer spelling;
  };

  struct Definition {
    TypeId type = 0;
    SharedExpression* condition = nullptr;
  };

  TypeId add_type(const std::string& name);
  void add_keys(const Options& options, SharedExpressions& expressions);
  void check_keys() const;
  std::optional<TypeId> find_type(std::string_view name);
  void find_other_types(const Event& event, std::optional<std::string_view> name);
  void note_found(TypeId type);
  void read_key(KeyReader& reader, const Event& event, Role& role);
  std::span<const Role> roles_by_type(const Event& event);
  void add_role(std::size_t key, const Event& event);

  std::vector<Type> types_;
  // It also has the names in the census's sample, as kNoType, so that an event needs only one look-up.
  TextMap<TypeId> type_ids_;
  std::size_t wanted_;
  SharedExpression* type_ = nullptr;
  std::vector<Definition> definitions_;
  std::vector<std::optional<TypeId>> input_types_;  // Empty if no input has a name.
  std::vector<KeyReader> keys_;                     // The first is --key.
  Census census_;

  std::vector<TypeId> found_;
  bool has_wanted_type_ = false;
  bool is_typed_only_by_stream_ = false;
  std::vector<Role> roles_;  // There is room for one for each of `keys_`.
  std::size_t role_count_ = 0;
  Arena arena_;
};

}  // namespace ep::types
