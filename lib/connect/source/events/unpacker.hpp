// Finds the events in JSON that is not simply one object: an array of them, one that was encoded twice or has
// NaN in it, and what --each names.
#pragma once

#include <deque>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "connect/source/events/options.hpp"
#include "core/base/buffer.hpp"
#include "core/json/path.hpp"

namespace ep::source {

class Unpacker {
 public:
  // Throws UsageError.
  explicit Unpacker(const EventOptions& options);

  // Whether even a valid object must be opened.
  bool opens_all() const { return !each_.empty(); }

  // Returns false if `text` is not valid JSON of these kinds. Throws RecordError if it lacks what --each
  // names.
  bool open(std::string_view text);
  void close() { taken_ = items_.size(); }

  bool has_more() const { return taken_ < items_.size(); }
  // Valid JSON, which need not be an object. It dies with the text, and at the next open().
  std::string_view next() { return items_[taken_++]; }
  // What next() gave last, if the text holds more than that.
  std::optional<std::string_view> last_of_several() const;

 private:
  std::string_view as_valid(std::string_view text);
  std::string_view decoded(std::string_view raw);
  void add(std::string_view raw);
  void add_each(std::string_view raw, std::span<const json::Step> path);

  json::Path each_;
  std::size_t max_depth_;
  std::vector<std::string_view> items_;
  std::size_t taken_ = 0;
  std::deque<Buffer> buffers_;
};

}  // namespace ep::source
