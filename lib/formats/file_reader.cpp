#include "formats/file_reader.hpp"

#include <fmt/core.h>

#include "base/error.hpp"
#include "formats/avro_reader.hpp"
#include "formats/console_reader.hpp"
#include "formats/json_reader.hpp"

namespace ep::formats {

namespace {

std::optional<Family> family_named(std::string_view format) {
  if (format.empty()) return std::nullopt;
  if (format == ConsoleReader::kName) return Family::kConsole;
  return format == "text" ? Family::kText : Family::kJson;
}

}  // namespace

std::vector<std::string> format_names() {
  std::vector<std::string> names{"json", "jsonl", "text", std::string{ConsoleReader::kName}};
  for (const DumpFormat& format : dump_formats()) names.emplace_back(format.name);
  return names;
}

Status FileReader::detect_and_read(Message& message) {
  std::optional<Family> family = family_named(options_.format);
  while (!family) {
    const Status status = input_.fill();

    try {
      family = detect_family(input_.bytes(), status, input_.name());
    } catch (const Failure&) {
      input_.throw_if_failed();
      throw;
    }
    if (!family && status == Status::kWait) return status;
  }
  choose(*family);
  return reader_->next(message);
}

void FileReader::choose(Family family) {
  family_ = family;
  const Limits& limits = options_.limits;
  switch (family) {
    case Family::kJson: reader_ = std::make_unique<JsonReader>(input_, limits, options_.format); break;
    case Family::kText: reader_ = std::make_unique<LineReader>(input_, limits.max_record); break;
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
