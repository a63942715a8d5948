// A run of one partition's messages, back to back.
//
// librdkafka allocates each message by itself. Taking one from each of many partitions in turn would miss the
// cache several times for each, and scatter the heap. So they are copied into a page, and freed together.
#pragma once

#include <array>
#include <optional>
#include <string_view>
#include <vector>

#include "connect/formats/message.hpp"
#include "connect/kafka/handles.hpp"
#include "core/base/buffer.hpp"
#include "core/base/size.hpp"

namespace ep::kafka {

// A message. With an `error`, such as the end of the partition, the payload is its cause in words.
struct Fetched {
  Offset offset = 0;
  std::int64_t timestamp = 0;  // -1 if it has none.
  Error error = kNoError;
  bool is_stamped_by_broker = false;
  bool has_damaged_headers = false;
  std::optional<std::string_view> key;
  std::optional<std::string_view> payload;
  std::vector<formats::Header> headers;
};

// As much of a message as is worth prefetching.
using StartOfPayload = std::array<char, 320>;

class Page {
 public:
  void clear();
  // Unless it `wants_headers`, a JSON message loses them.
  void append(const rd_kafka_message_t& message, bool wants_headers);
  bool is_full() const { return bytes_.size() >= kEnough; }
  // Of the last message that was ever appended, errors aside.
  std::optional<Offset> last_offset() const { return last_offset_; }

  // For storing a page, and for putting it into a clear one.
  Buffer& bytes() { return bytes_; }

  bool has_next() const { return read_ < bytes_.size(); }
  // The result dies at the next call of any method.
  const Fetched& next() {
    last_read_ = read_;
    read_ = read(read_, fetched_);
    return fetched_;
  }
  // Of the message that next() has just returned, for reading it again.
  std::size_t position() const { return last_read_; }
  // Returns the position after it.
  std::size_t read(std::size_t position, Fetched& message) const;

 private:
  static constexpr std::size_t kEnough = 8 * kKiB;

  Buffer bytes_;
  std::size_t read_ = 0;
  std::size_t last_read_ = 0;
  Fetched fetched_;
  std::optional<Offset> last_offset_;
};

}  // namespace ep::kafka
