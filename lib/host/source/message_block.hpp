// A copy of many messages, and of what the feed told its listener between them, so that they can be made into
// events on other threads while the feed reads on.
#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <memory_resource>
#include <vector>

#include "connect/source/feed.hpp"
#include "core/base/size.hpp"

namespace ep::source {

// Keeps copies of text until it is cleared. The first `bytes` of them reuse the same memory each time.
class TextArena {
 public:
  explicit TextArena(std::size_t bytes) : first_(bytes), memory_(first_.data(), bytes) {}

  std::string_view keep(std::string_view text) {
    if (text.empty()) return "";
    char* copy = static_cast<char*>(memory_.allocate(text.size(), 1));
    return {copy, text.copy(copy, text.size())};
  }
  void clear() { memory_.release(); }

 private:
  std::vector<char> first_;
  std::pmr::monotonic_buffer_resource memory_;
};

class MessageBlock {
 public:
  // With its events, a block should fit a core's own cache.
  static constexpr std::size_t kBytes = 192 * kKiB;

  // A Message is larger than most payloads. So the lines of a plain file share one, and keep only what
  // differs.
  struct Entry {
    formats::Message* message;
    SplitId split;
    bool is_shared;
    std::string_view text;
    std::uint64_t line;

    // Makes `copy`, which is a copy of `message`, this entry's.
    void complete(formats::Message& copy) const {
      if (!is_shared) return;
      copy.move_to_next_line(text);
      copy.line = line;
    }
  };

  struct Call {
    std::size_t before;  // The index of the entry that followed it.
    std::function<void()> make;
  };

  MessageBlock() { messages_.reserve(kEntries); }

  // Unless it is full.
  void add(SplitId split, const formats::Message& message);
  // The result of Feed::following_lines().
  void add_following(std::span<const std::string_view> lines);
  void add_call(std::function<void()> call) { calls_.push_back({entries_.size(), std::move(call)}); }
  bool is_full() const { return bytes_ >= kBytes || entries_.size() >= kEntries; }
  bool empty() const { return entries_.empty() && calls_.empty(); }
  void clear();

  const std::vector<Entry>& entries() const { return entries_; }
  const std::vector<Call>& calls() const { return calls_; }

 private:
  static constexpr std::size_t kEntries = 1024;

  bool can_share_last(SplitId split, const formats::Message& message) const;
  formats::Message& copy(const formats::Message& message);
  std::string_view keep(std::string_view text);

  std::vector<Entry> entries_;
  std::vector<Call> calls_;
  std::size_t bytes_ = 0;

  TextArena text_{kBytes + (kBytes / 2)};
  std::vector<formats::Message> messages_;  // It has room for kEntries, so they stay in place.
  std::deque<std::vector<formats::Header>> headers_;
  std::deque<Event> events_;
  std::deque<Control> controls_;
  std::vector<std::shared_ptr<const formats::Converter>> converters_;
};

}  // namespace ep::source
