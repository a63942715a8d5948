// Any bytes as an input file. They must give the same messages however they are cut into reads, and wherever
// the reader is saved and restored.
#include <cstdint>
#include <cstdlib>
#include <string>
#include <vector>

#include "../support/pieces.hpp"
#include "base/error.hpp"
#include "formats/file_reader.hpp"
#include "io/decompress.hpp"

namespace {

using namespace ep;

std::vector<std::string> read_all(std::string_view bytes, const formats::ReadOptions& options,
                                  std::size_t piece, std::size_t restore_after) {
  constexpr std::size_t kMostMessages = 1000;
  const auto open = [&] {
    return std::make_unique<formats::FileReader>(std::make_unique<test::Pieces>(bytes, piece), "input",
                                                 options);
  };
  std::vector<std::string> messages;
  std::unique_ptr<formats::FileReader> reader = open();
  formats::Message message;
  try {
    while (messages.size() < kMostMessages && reader->next(message) == formats::Status::kReady) {
      if (message.problem.empty()) {
        std::string& text = messages.emplace_back(message.payload.value_or("tombstone"));
        text.append(message.key.value_or("")).append(message.topic).append(std::to_string(message.line));
        for (const formats::Header& header : message.headers) {
          text.append(header.name).append(header.value.value_or(""));
        }
      }
      if (restore_after-- != 0) continue;
      StateWriter saved;
      reader->save(saved);
      StateReader state{saved.bytes()};
      reader = open();
      reader->restore(state);
      message = {};
    }
  } catch (const Failure&) {
    messages.emplace_back("failure");
  }
  return messages;
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view bytes{reinterpret_cast<const char*>(data), size};
  // A longer archive can stand for gigabytes.
  constexpr std::size_t kLongestArchive = 128;
  if (size > kLongestArchive && !io::compression_of(bytes).empty()) return -1;
  for (const std::string_view format : {"", "text"}) {
    const formats::ReadOptions roomy{format, {.max_record = kMiB}};
    if (read_all(bytes, roomy, kMiB, SIZE_MAX) != read_all(bytes, roomy, 1 + (size % 13), size % 5)) {
      std::abort();
    }
    read_all(bytes, {format, {.max_record = 24, .max_depth = 2}}, 7, 1);
  }
  return 0;
}
