#include "connect/formats/file_reader.hpp"

#include <fmt/format.h>

#include "connect/formats/avro_reader.hpp"
#include "connect/formats/console_reader.hpp"
#include "connect/formats/json_reader.hpp"
#include "core/base/error.hpp"

namespace ep::formats {

namespace {

constexpr std::string_view kText = "text";

std::optional<Family> family_named(std::string_view format) {
  if (format.empty() || format == kText) return std::nullopt;
  if (format == ConsoleReader::kName) return Family::kConsole;
  return Family::kJson;
}

class MemorySource final : public ByteSource {
 public:
  explicit MemorySource(std::string_view bytes) : bytes_(bytes) {}

  std::optional<std::size_t> read(std::span<char> into) override {
    const std::size_t size = bytes_.copy(into.data(), into.size());
    bytes_.remove_prefix(size);
    return size;
  }

 private:
  std::string_view bytes_;
};

}  // namespace

std::vector<std::string> format_names() {
  std::vector<std::string> names{"json", "jsonl", std::string{kText}, std::string{ConsoleReader::kName}};
  for (const DumpFormat& format : dump_formats()) names.emplace_back(format.name);
  return names;
}

Status FileReader::detect_and_read(Message& message) {
  std::optional<Family> family = family_named(options_.format);
  while (!family) {
    const Status status = input_.fill();

    try {
      family = options_.format == kText ? family_of_text(status)
                                        : detect_family(input_.bytes(), status, input_.name());
    } catch (const Failure&) {
      input_.throw_if_failed();
      throw;
    }
    if (!family && status == Status::kWait) return status;
  }
  choose(*family);
  return reader_->next(message);
}

// The text of a dump is that of its messages. Any other input is read by lines.
std::optional<Family> FileReader::family_of_text(Status rest) const {
  const std::string_view head = input_.bytes();
  const bool has_line = head.find('\n') != std::string_view::npos;
  const bool is_enough =
      rest == Status::kEnd || head.size() >= kMostHeadBytes || (rest == Status::kWait && has_line);
  if (!is_enough) return std::nullopt;
  FileReader trial{std::make_unique<MemorySource>(head), input_.name(), {.limits = options_.limits}};
  Message first;
  try {
    trial.next(first);
  } catch (const Failure&) {
    return Family::kText;
  }
  // A line with a tab in it may pass for a key and a payload, but says nothing of where it was.
  return trial.is_dump() && (first.partition || first.offset || first.timestamp) ? trial.family_
                                                                                 : Family::kText;
}

void FileReader::choose(Family family) {
  family_ = family;
  const json::Limits& limits = options_.limits;
  const std::string_view format = options_.format == kText ? "" : options_.format;
  switch (family) {
    case Family::kJson: reader_ = std::make_unique<JsonReader>(input_, limits, format); break;
    case Family::kText: reader_ = std::make_unique<TextReader>(input_, limits.max_record); break;
    case Family::kConsole: reader_ = std::make_unique<ConsoleReader>(input_, limits); break;
    case Family::kAvro: reader_ = std::make_unique<AvroReader>(input_, limits); break;
  }
}

std::string FileReader::description() const {
  const std::string format =
      fmt::format("{}{}", reader_ ? reader_->format() : "empty", is_dump() ? " dump" : "");
  return input_.wrapping().empty() ? format : fmt::format("{} ({})", format, input_.wrapping());
}

bool FileReader::is_between_plain_lines() const {
  return reader_ && family_ == Family::kJson && input_.wrapping().empty() &&
         static_cast<const JsonReader&>(*reader_).is_between_event_lines();
}

void FileReader::jump_to_line(std::uint64_t offset) {
  auto reader = std::make_unique<JsonReader>(input_, options_.limits, "json");
  reader->jump_to_line(offset);
  reader_ = std::move(reader);
}

void FileReader::save(StateWriter& out) const {
  out.flag(reader_ != nullptr);
  if (!reader_) return;
  out.number(static_cast<std::uint64_t>(family_));
  reader_->save(out);
}

void FileReader::restore(StateReader& in) {
  if (!in.flag()) return;
  choose(static_cast<Family>(in.index(static_cast<std::size_t>(Family::kAvro) + 1)));
  reader_->restore(in);
}

}  // namespace ep::formats
