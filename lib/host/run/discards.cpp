#include "host/run/discards.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/base/base64.hpp"
#include "core/base/error.hpp"
#include "core/base/text.hpp"
#include "core/base/utf8.hpp"
#include "core/json/text.hpp"
#include "core/time/rfc3339.hpp"

namespace ep::run {
namespace {

constexpr std::uint64_t kMostReported = 5;

std::string describe(const Rejection& rejection) {
  std::string place = printable(rejection.input);
  if (rejection.line != 0) {
    place += fmt::format(", line {}", rejection.line);
  } else if (rejection.offset) {
    place += fmt::format(", offset {}", *rejection.offset);
  }
  return fmt::format("{}: {}", place, rejection.cause);
}

std::string fate(const std::optional<std::string>& path, std::string_view flag) {
  return path ? "kept in " + printable(*path) : fmt::format("discarded ({} FILE would keep them)", flag);
}

}  // namespace

void Discards::open() {
  if (settings_.errors_path) errors_.emplace(*settings_.errors_path);
}

void Discards::activate(const std::optional<Control>& start, bool shares_errors_file) {
  if (errors_) errors_->activate(start, shares_errors_file);
}

void Discards::reject(const Rejection& rejection) {
  ++rejections_;
  rejected_ += rejection.count;
  if (errors_) keep(rejection);
  if (settings_.strict) throw Failure{describe(rejection)};
  if (rejections_ <= kMostReported) say(settings_, describe(rejection));
  if (rejections_ == kMostReported + 1) say(settings_, "further rejected records are counted but not shown");
}

void Discards::keep(const Rejection& rejection) {
  Buffer& out = errors_->writer().buffer();
  const auto add_text = [&](std::string_view name, std::string_view text) {
    json::append_key(out, name);
    json::append_quoted(out, text);
  };
  out.push_back('{');
  add_text("error", rejection.cause);
  add_text("tool", settings_.tool);
  add_text("input", rejection.input);
  if (rejection.line != 0) out.append(fmt::format(R"(,"line":{})", rejection.line));
  if (rejection.offset) out.append(fmt::format(R"(,"offset":{})", *rejection.offset));
  if (utf8::is_valid(rejection.record)) {
    add_text("record", rejection.record);
  } else {
    out.append(R"(,"record_base64":")");
    base64::encode(out, rejection.record);
    out.push_back('"');
  }
  out.append("}\n");
  write_errors(&io::Writer::flush_if_full);
}

void Discards::write_errors(void (io::Writer::*step)()) {
  try {
    if (errors_) (errors_->writer().*step)();
  } catch (const Failure&) {
    errors_failed_ = true;
    throw;
  }
}

void Discards::count_late(const Event& event, std::string_view input, Duration behind, Duration needed) {
  needed = std::chrono::ceil<std::chrono::milliseconds>(needed);
  lateness_needed_ = std::max(lateness_needed_, needed);
  if (++late_ > kMostReported) return;
  say(settings_,
      fmt::format("{}, line {}: late: the event at {} came {} behind the watermark; it needed --lateness {}",
                  printable(input), event.line, calendar::format_rfc3339(event.time.value_or(EventTime{})),
                  format_duration(std::chrono::ceil<std::chrono::milliseconds>(behind)),
                  format_duration(needed)));
}

void Discards::flush() { write_errors(&io::Writer::flush); }

void Discards::wait_for_others() const {
  if (errors_ && rejections_ > 0) errors_->wait_for_others();
}

void Discards::close() {
  if (errors_) errors_->writer().close();
  if (rejected_ > 0 && !settings_.strict) {
    say(settings_, fmt::format("{} rejected and {}", count_of(rejected_, "record"),
                               errors_failed_ ? "not all kept" : fate(settings_.errors_path, "--errors")));
  }
  if (late_ > 0) {
    say(settings_, fmt::format("{} {}; with --lateness {} on ep-source, none would be late",
                               count_of(late_, "late event"), fate(settings_.late_path, "--late"),
                               format_duration(lateness_needed_)));
  }
}

}  // namespace ep::run
