// How Kafka tools write a message as JSON. They differ only in names and encodings, so each is a table row.
#pragma once

#include <span>
#include <string_view>

namespace ep::formats {

// How bytes are held. In all of these, a value that is not a string is JSON that the tool has embedded.
enum class Encoding {
  kText,
  kTextOrNull,  // An empty string stands for null.
  kBase64,
  kTextOrBase64,  // With nothing to tell which.
  kWrapped,       // {"payload":…,"encoding":…}
  kQuotedWrapped,
  kByteArray,
};

enum class HeaderLayout {
  kNone,
  kFlat,     // [name, value, name, value]
  kPairs,    // [{"key":name,"value":value}], in either case
  kObject,   // {name:value}
  kObjects,  // [{name:value}]
};

struct DumpFormat {
  std::string_view name;  // For --format, and saved in checkpoints.

  // The names of its members.
  std::string_view topic = "topic";
  std::string_view partition = "partition";
  std::string_view offset = "offset";
  std::string_view timestamp = "timestamp";
  std::string_view key = "key";
  std::string_view payload = "value";
  std::string_view headers = "headers";

  // A record is of this format if it has a partition, an offset and the required members, and no member that
  // is not named in this row. Both lists are separated by spaces.
  std::string_view required;
  std::string_view others;
  // A member that only this tool writes. With it, a record may have members that newer versions have added.
  std::string_view hallmark;
  bool (*confirm)(std::string_view record, bool in_array) = nullptr;

  Encoding key_encoding = Encoding::kText;
  Encoding payload_encoding = Encoding::kText;
  HeaderLayout header_layout = HeaderLayout::kNone;
  Encoding header_name_encoding = Encoding::kText;
  Encoding header_encoding = Encoding::kText;

  // The member in which the tool says why it could not decode the payload.
  std::string_view error;
  // If a record is a batch: its member that maps partitions to arrays of messages.
  std::string_view batch;
};

std::span<const DumpFormat> dump_formats();
// Null if there is none.
const DumpFormat* dump_format_named(std::string_view name);

// The format that a valid object is a record of, or null if it is an ordinary event.
const DumpFormat* recognise_dump(std::string_view record, bool in_array);

}  // namespace ep::formats
