// Which types have occurred, so that a misspelt one can be pointed out.
#pragma once

#include <tsl/robin_set.h>

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "core/base/hash.hpp"
#include "core/base/text.hpp"
#include "core/engine/operator.hpp"

namespace ep::types {

class Census {
 public:
  explicit Census(std::span<const std::string> wanted);

  void note_event() { has_events_ = true; }
  void note_wanted(std::size_t type) {
    if (wanted_[type].occurred) return;
    wanted_[type].occurred = true;
    --missing_;
  }
  // Returns whether it has added the name to its sample, which is of limited size.
  bool note_unwanted(std::string_view name) {
    return (missing_ > 0 || may_be_variant(name)) && remember_unknown(name);
  }
  // `name` is the --type of an event whose stream is named as `type`. Throws UsageError once that stream has
  // had both its own name and another.
  void note_in_stream(std::size_t type, std::string_view name);
  // Adds what another replica has seen.
  void absorb(const Census& other);

  bool has_occurred(std::size_t type) const { return wanted_[type].occurred; }
  bool has_occurred(std::string_view name) const;

  // Each of these warns of a type at most once, and says nothing before the first event.
  // For KeyedLogic::on_live_check(): after a few seconds, warns of types that look like typing errors.
  void check_live(Duration since_first_event, Output& out);
  // At the end of the input: warns of those alone, or of all types that never occurred.
  void warn_of_misspellings(Output& out) { warn("never occurred", /*only_misspellings=*/true, {}, out); }
  // If `among` is not empty, it limits the warnings to those types.
  void warn_of_missing(Output& out, std::span<const std::string> among = {}) {
    warn("never occurred", /*only_misspellings=*/false, among, out);
  }

  // By name, so the types that are wanted may change between the two.
  void save(StateWriter& out) const;
  void restore(StateReader& in);

 private:
  struct Wanted {
    std::string name;
    bool occurred = false;
    bool warned = false;
    bool has_variant = false;  // And a warning has said so.
    bool stream_has_it = false;
    bool stream_has_others = false;
  };

  static std::uint64_t shape_of(std::string_view name) {
    return std::uint64_t{1} << ((name.size() + static_cast<unsigned char>(to_lower(name.front()))) % 64);
  }
  // A quick test for a name that differs from a wanted one only in case, or in spaces around it.
  bool may_be_variant(std::string_view name) const {
    return !name.empty() &&
           (is_space(name.front()) || is_space(name.back()) || (shape_of(name) & shapes_) != 0);
  }
  bool remember_unknown(std::string_view name);
  void warn_of_variants(Output& out);
  void warn(std::string_view predicate, bool only_misspellings, std::span<const std::string> among,
            Output& out);

  std::vector<Wanted> wanted_;
  std::size_t missing_;
  std::uint64_t shapes_ = 0;  // Of their names.
  bool has_events_ = false;
  bool checked_live_ = false;
  // A sample of the other types: those seen while a wanted one was missing, and likely variants.
  tsl::robin_set<std::string, TextHash, std::equal_to<>> unknown_types_;
};

}  // namespace ep::types
