// Changes properties of an object in one pass over its text. Everything else is copied through.
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/buffer.hpp"
#include "core/json/path.hpp"

namespace ep::json {

struct Conversion {
  Path path;
  // Appends the JSON that takes the place of `raw`.
  std::function<void(Buffer& out, std::string_view raw)> convert;
};

struct Rename {
  Path path;  // Ends with a member.
  std::string name;
};

// These take effect in the order of the fields. No path is empty, and no edit moves what another's path leads
// to: dropping `xs[1]` and `xs[2]` drops the first two, and renaming `a` to `b` and `b` to `a` swaps them.
// A path that leads to nothing nested also finds a dotted key, as in dotted_keys.hpp.
struct Edits {
  // Left to right. A property keeps its place, and a new one goes last. What is missing or null on the way
  // becomes an object, or an array padded with nulls. Any other value in the way is a RecordError.
  // `xs[]` also stands for the elements that a later `xs[9]` adds.
  std::vector<Path> set;
  // Only what exists and stays is converted, after any edits inside it. A value's last conversion counts.
  std::vector<Conversion> convert;
  // If there are any, only these stay, with the objects and arrays on the way to them.
  std::vector<Path> keep;
  std::vector<Path> drop;
  // A renamed member keeps its place, and replaces a neighbour that has its new name.
  std::vector<Rename> rename;

  bool empty() const {
    return set.empty() && convert.empty() && keep.empty() && drop.empty() && rename.empty();
  }
};

// Has scratch space, so each thread needs its own. Knows nothing of reserved keys.
class Editor {
 public:
  // Throws UsageError for an edit that can never work.
  explicit Editor(const Edits& edits);
  Editor(Editor&& other) noexcept;
  Editor& operator=(Editor&& other) noexcept;
  ~Editor();

  // `values` holds raw JSON for each path of Edits::set. The result dies at the next call. Of edited members
  // that share a name, only the last stays. Throws RecordError.
  std::string_view apply(std::string_view object, std::span<const std::string_view> values = {});

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace ep::json
