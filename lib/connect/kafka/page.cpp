#include "connect/kafka/page.hpp"

#include <cstring>
#include <utility>

#include "core/base/simd.hpp"

namespace ep::kafka {
namespace {

constexpr std::int32_t kNullSize = -1;

// A message in a page is its fixed fields, its key, its payload, and the name and value of each header after
// their sizes. Fields are copied one by one, since a whole struct would stall the processor on its parts.

std::int32_t size_of(const void* data, std::size_t size) {
  return data == nullptr ? kNullSize : static_cast<std::int32_t>(size);
}

template <typename... T>
void put_values(Buffer& page, T... values) {
  char* next = page.room((sizeof values + ...));
  (std::memcpy(std::exchange(next, next + sizeof values), &values, sizeof values), ...);
  page.commit((sizeof values + ...));
}

void put_bytes(Buffer& page, const void* data, std::int32_t size) {
  if (size > 0) page.append({static_cast<const char*>(data), static_cast<std::size_t>(size)});
}

template <typename T>
T take_value(const char*& next) {
  return simd::load<T>(std::exchange(next, next + sizeof(T)));
}

// Returning the optional would stall the processor on its copy.
void take_bytes(const char*& next, std::int32_t size, std::optional<std::string_view>& bytes) {
  if (size == kNullSize) return bytes.reset();
  bytes.emplace(std::exchange(next, next + size), static_cast<std::size_t>(size));
}

void put_headers(Buffer& page, const rd_kafka_headers_t* headers) {
  const char* name = nullptr;
  const void* value = nullptr;
  std::size_t size = 0;
  for (std::size_t i = 0; rd_kafka_header_get_all(headers, i, &name, &value, &size) == kNoError; ++i) {
    const std::int32_t name_size = size_of(name, std::strlen(name));
    put_values(page, name_size, size_of(value, size));
    put_bytes(page, name, name_size);
    put_bytes(page, value, size_of(value, size));
  }
}

}  // namespace

void Page::clear() {
  // One large message must not leave each partition with a large page.
  if (bytes_.capacity() > 4 * kEnough) bytes_ = {};
  bytes_.clear();
  read_ = 0;
}

void Page::append(const rd_kafka_message_t& message, bool wants_headers) {
  const bool is_event = message.err != kNoError;
  const char* const payload =
      is_event ? rd_kafka_message_errstr(&message) : static_cast<const char*>(message.payload);
  const std::size_t size = is_event ? std::strlen(payload) : message.len;
  // Reading headers allocates, even if there are none. What is not JSON may name its schema in one.
  const bool has_headers = !is_event && (wants_headers || size == 0 || *payload != '{');
  rd_kafka_headers_t* headers = nullptr;
  const Error error = has_headers ? rd_kafka_message_headers(&message, &headers) : RD_KAFKA_RESP_ERR__NOENT;
  rd_kafka_timestamp_type_t type{};
  const std::int64_t timestamp = rd_kafka_message_timestamp(&message, &type);
  const bool is_stamped_by_broker = type == RD_KAFKA_TIMESTAMP_LOG_APPEND_TIME;
  const bool has_damaged_headers = error != kNoError && error != RD_KAFKA_RESP_ERR__NOENT;
  const std::int32_t key_size = size_of(message.key, message.key_len);
  const auto header_count = static_cast<std::uint32_t>(error == kNoError ? rd_kafka_header_cnt(headers) : 0);
  put_values(bytes_, message.offset, timestamp, static_cast<std::int16_t>(message.err), is_stamped_by_broker,
             has_damaged_headers, key_size, size_of(payload, size), header_count);
  put_bytes(bytes_, message.key, key_size);
  put_bytes(bytes_, payload, size_of(payload, size));
  if (header_count > 0) put_headers(bytes_, headers);
  if (!is_event) last_offset_ = message.offset;
}

std::size_t Page::read(std::size_t position, Fetched& message) const {
  const char* const begin = bytes_.view().data();
  const char* next = begin + position;
  message.offset = take_value<Offset>(next);
  message.timestamp = take_value<std::int64_t>(next);
  message.error = static_cast<Error>(take_value<std::int16_t>(next));
  message.is_stamped_by_broker = take_value<bool>(next);
  message.has_damaged_headers = take_value<bool>(next);
  const auto key_size = take_value<std::int32_t>(next);
  const auto payload_size = take_value<std::int32_t>(next);
  const auto header_count = take_value<std::uint32_t>(next);
  take_bytes(next, key_size, message.key);
  take_bytes(next, payload_size, message.payload);
  message.headers.clear();
  for (std::uint32_t i = 0; i < header_count; ++i) {
    const auto name_size = take_value<std::int32_t>(next);
    const auto value_size = take_value<std::int32_t>(next);
    formats::Header& header = message.headers.emplace_back();
    header.name = {std::exchange(next, next + name_size), static_cast<std::size_t>(name_size)};
    take_bytes(next, value_size, header.value);
  }
  return static_cast<std::size_t>(next - begin);
}

}  // namespace ep::kafka
