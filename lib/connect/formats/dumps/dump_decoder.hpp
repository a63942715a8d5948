// Takes a message out of the JSON that a Kafka tool has wrapped it in.
#pragma once

#include <array>
#include <optional>
#include <string_view>
#include <vector>

#include "connect/formats/dumps/dump_formats.hpp"
#include "connect/formats/message.hpp"
#include "core/base/buffer.hpp"
#include "core/json/projection.hpp"
#include "sql/calendar/event_time_reader.hpp"

namespace ep::formats {

class DumpDecoder {
 public:
  // `record` is valid JSON, except that its strings may hold any bytes. What is set in `message` dies with
  // it, and at the next call. Throws RecordError.
  void decode(const DumpFormat& format, std::string_view record, Message& message);
  // As decode(), but also validates the record, in the same pass. Returns false if it is not valid JSON.
  bool decode_if_valid(const DumpFormat& format, std::string_view record, std::size_t max_depth,
                       Message& message);
  // From now on, decode_if_valid() gives only the topic, the partition and the offset.
  void skip_payloads() { skips_payloads_ = true; }

 private:
  using Bytes = std::optional<std::string_view>;
  enum Part { kTopic, kPartition, kOffset, kTimestamp, kKey, kPayload, kHeaders, kError, kParts };

  void adopt(const DumpFormat& format);
  std::string_view raw_of(Part part) const { return slots_[part] == 0 ? "" : fields_[slots_[part]]; }
  void read_position(Message& message);
  void read_content(Message& message);

  Bytes bytes_of(std::string_view raw, Encoding encoding);
  Bytes unwrap(std::string_view raw);
  std::string_view text_of(std::string_view raw);
  Bytes from_base64(std::string_view text);
  std::string_view from_byte_array(std::string_view raw);
  std::optional<EventTime> time_of(std::string_view raw);
  void read_headers(const DumpFormat& format, std::string_view raw);
  Buffer& fresh_buffer();

  const DumpFormat* format_ = nullptr;
  json::Projection projection_;
  std::array<json::Slot, kParts> slots_{};  // 0 for a part that the format lacks.
  json::Fields fields_;
  bool skips_payloads_ = false;

  std::vector<Buffer> buffers_;  // Views into a Buffer survive its move.
  std::size_t buffers_used_ = 0;
  bool may_be_lossy_ = false;  // A string had U+FFFD, which some tools write for a byte that is not UTF-8.
  std::vector<Header> headers_;
  calendar::EventTimeReader times_;
};

}  // namespace ep::formats
