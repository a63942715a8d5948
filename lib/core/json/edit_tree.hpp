// Edits whose paths name actual keys, merged into one tree that is walked in step with the text.
#pragma once

#include <optional>

#include "core/json/edit.hpp"
#include "core/json/walk.hpp"

namespace ep::json {

// What happens to the value at one place, and to the values inside it.
struct EditTree {
  // Throws UsageError for an edit that can never work.
  static EditTree build(const Edits& edits);

  // Appends the edited `object`. `values` holds raw JSON for each path of Edits::set. Throws RecordError.
  void apply(Buffer& out, std::string_view object, std::span<const std::string_view> values);

  Step step;
  std::string place;  // The path, for messages.
  // An element that has a child of its own ignores the child for every element.
  std::vector<EditTree> children;

  std::optional<std::size_t> value;  // The index of the value that is set here.
  bool needs_object = false;         // A member is set inside.
  bool needs_array = false;          // An element is set inside.
  decltype(Conversion::convert) convert;
  bool kept = false;
  bool keeps_members = false;
  bool keeps_elements = false;
  bool dropped = false;
  std::string key;  // `"name":` as it is written.
  bool renamed = false;
  std::vector<std::size_t> replaced_by;  // The siblings that are renamed to this one's name.

  // Working memory of apply(): the value in the object at hand, and this object's members with their edits.
  std::string_view raw;
  std::vector<std::pair<Member, EditTree*>> members;
};

}  // namespace ep::json
