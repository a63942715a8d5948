// What a table or a log gives, however it is cut into reads and wherever its reader is saved and restored.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "connect/formats/converter.hpp"
#include "core/base/error.hpp"
#include "support/file_in_pieces.hpp"

namespace ep::test {

// Gives the JSON of each record, "!LINE" for one that is rejected, and "~LINE" for one that is cut off. Last
// comes the name of the format, or the error that ended the reading. `inspect` sees each message with its
// result.
template <typename Inspect>
std::vector<std::string> converted_records(std::string_view bytes, const formats::ReadOptions& options,
                                           std::size_t piece, bool restoring, Inspect inspect) {
  FileInPieces file{bytes, piece, options};
  formats::ObjectWriter writer;
  std::vector<std::string> records;
  const auto convert = [&](const formats::Message& message) -> std::string {
    const std::string line = std::to_string(message.line);
    if (!message.problem.empty()) return (message.problem == formats::kCutOff ? "~" : "!") + line;
    if (message.converter == nullptr) return std::string{message.payload.value_or("tombstone")};
    try {
      const formats::Converter::Result result = message.converter->convert(*message.payload, writer);
      inspect(message, result);
      return std::string{result.object};
    } catch (const RecordError&) {
      return "!" + line;
    }
  };
  try {
    while (const formats::Message* message = file.next()) {
      records.push_back(convert(*message));
      if (restoring) file.resume();
    }
    records.push_back(file.description());
  } catch (const std::runtime_error& error) {
    records.emplace_back(error.what());
  }
  return records;
}

}  // namespace ep::test
