#include "connect/formats/logs/json_lines.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "connect/formats/logs/cursor.hpp"
#include "core/json/walk.hpp"

namespace ep::formats {
namespace {

bool is_object(std::string_view line) { return line.starts_with("{\"") && trim(line).ends_with('}'); }

bool names_future(std::string_view name) {
  constexpr std::array kStems{"expir", "due", "deadline", "until", "next"};
  return std::ranges::any_of(
      kStems, [lower = to_lower(name)](const char* stem) { return lower.find(stem) != std::string::npos; });
}

// The property that loggers use for it, or else the first timestamp that is no deadline.
std::string_view time_of(std::string_view object) {
  std::string_view first;
  for (const json::Member& member : json::Members{object}) {
    const std::string_view value = without_quotes(member.value);
    if (is_time_of_line(without_quotes(member.key), value)) return value;
    if (first.empty() && starts_with_timestamp(value) && !names_future(member.key)) first = value;
  }
  return first;
}

class WithJsonLines final : public Converter {
 public:
  explicit WithJsonLines(std::shared_ptr<const Converter> log)
      : Converter(log->traits()), log_(std::move(log)) {}

  Result convert(std::string_view line, ObjectWriter& out) const override {
    if (!is_object(line)) return log_->convert(line, out);
    return {.object = line, .time = time_of(line), .is_checked = false};
  }

  std::string_view peek_time(std::string_view line) const override {
    return is_object(line) ? "" : log_->peek_time(line);
  }
  std::string_view peek_property(std::string_view line, std::string_view name) const override {
    return is_object(line) ? "" : log_->peek_property(line, name);
  }
  bool starts_record(std::string_view line) const override {
    return is_object(line) || log_->starts_record(line);
  }
  bool may_be_cut_in_time(std::string_view line) const override {
    return !is_object(line) && log_->may_be_cut_in_time(line);
  }
  bool is_title(std::string_view line) const override { return log_->is_title(line); }
  std::vector<std::string> columns() const override { return log_->columns(); }
  std::vector<std::string> arguments() const override { return log_->arguments(); }

 private:
  std::shared_ptr<const Converter> log_;
};

}  // namespace

std::shared_ptr<const Converter> with_json_lines(std::shared_ptr<const Converter> log) {
  return std::make_shared<WithJsonLines>(std::move(log));
}

}  // namespace ep::formats
