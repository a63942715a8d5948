#include "run/scout.hpp"

#include <algorithm>

#include "base/newlines.hpp"

namespace ep::run {
namespace {

// Enough to overlap many cache misses, and few enough that what was fetched is still there.
constexpr std::size_t kLinesAhead = 96;

}  // namespace

Scout::Scout(Operator& op) : op_(dynamic_cast<Foresighted*>(&op)) {
  if (op_ != nullptr && !op_->key_slot()) op_ = nullptr;
  if (op_ == nullptr) return;
  const std::vector<json::Projection::Node>& nodes = op.projection().nodes();
  std::vector<std::string> names;
  for (json::Slot slot = *op_->key_slot(); slot != 0; slot = nodes[slot].parent) {
    names.insert(names.begin(), nodes[slot].name);
  }
  key_ = projection_.add(names);
}

void Scout::look_at(std::string_view unread) {
  lead_ = kLinesAhead;
  if (!op_->wants_foresight()) return;
  keys_.clear();
  try {
    Newlines newlines;
    std::size_t begin = 0;
    std::size_t lines = 0;
    for (; lines < kLinesAhead; ++lines) {
      const std::size_t size = newlines.find(unread.substr(begin), begin);
      if (size == std::string_view::npos) break;
      // To this scan, `_ep` is just one more member.
      projection_.scan(unread.substr(begin, size), fields_);
      if (!fields_[key_].empty()) keys_.push_back(fields_[key_]);
      begin += size + 1;
    }
    lead_ = std::max<std::size_t>(lines, 1);
    op_->foresee(keys_);
  } catch (const RecordError&) {
    // Ignored: the run loop will come to that line, and reject it.
  }
}

}  // namespace ep::run
