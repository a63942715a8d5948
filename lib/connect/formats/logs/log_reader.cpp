#include "connect/formats/logs/log_reader.hpp"

#include "connect/formats/line_splitter.hpp"
#include "connect/formats/registry.hpp"
#include "core/base/error.hpp"
#include "core/base/text.hpp"

namespace ep::formats {
namespace {

class LogReader : public Reader {
 public:
  LogReader(Input& input, const ReadOptions& options, std::shared_ptr<const Converter> converter)
      : input_(input),
        lines_(input, options.limits.max_record),
        converter_(std::move(converter)),
        keeps_blank_lines_(options.multiline || converter_->traits().format == kTextLines.name) {}

  [[gnu::flatten]] Status next(Message& message) override {
    if (!knows_line_ends_ && !find_line_ends()) return Status::kWait;
    for (;;) {
      if (const Status status = lines_.next(message); status != Status::kReady) return status;
      if (!keeps_blank_lines_ && trim(message.original).empty()) continue;
      if (message.line == 1 && converter_->is_title(message.original)) continue;
      message.converter = converter_.get();
      if (lines_.has_ended_in_line() &&
          (is_torn(message.original) || converter_->may_be_cut_in_time(message.original)))
        message.problem = kCutOff;
      was_rejected_ = !message.problem.empty();
      return Status::kReady;
    }
  }

  std::size_t following_lines(std::span<std::string_view> lines) override {
    return was_rejected_ ? 0 : lines_.take_ordinary_lines(lines);
  }

  std::string_view format() const override { return converter_->traits().format; }
  bool is_between_lines() const override { return !lines_.is_in_long_line() && !has_carriage_returns_; }
  void jump_to_line(std::uint64_t offset) override { lines_.move_to({offset}); }
  void save(StateWriter& out) const override { lines_.position().save(out); }
  void restore(StateReader& in) override { lines_.restore(in); }

 protected:
  Input& input() { return input_; }
  const Converter& converter() const { return *converter_; }
  virtual bool is_torn(std::string_view last_line) const { return !converter_->can_convert(last_line); }

 private:
  // CR alone ends the lines of an input that has no line feed. Returns false if it has to wait.
  [[gnu::noinline]] bool find_line_ends() {
    std::size_t size = 0;
    if (lines_.find_line(size) == Status::kWait) return false;
    has_carriage_returns_ = size == input_.bytes().size() && input_.bytes().find('\r') < size;
    if (has_carriage_returns_) input_.end_lines_with_carriage_returns();
    return knows_line_ends_ = true;
  }

  Input& input_;
  LineSplitter lines_;
  std::shared_ptr<const Converter> converter_;
  bool keeps_blank_lines_;
  bool knows_line_ends_ = false;
  bool has_carriage_returns_ = false;
  bool was_rejected_ = false;  // The last message had a problem, which the following lines would share.
};

// Holds each record back until the next one starts.
class MultilineReader final : public LogReader {
 public:
  MultilineReader(Input& input, const ReadOptions& options, std::shared_ptr<const Converter> converter)
      : LogReader(input, options, std::move(converter)), max_record_(options.limits.max_record) {
    if (options.make_time_test) has_time_ = options.make_time_test();
  }

  Status next(Message& message) override {
    for (;;) {
      const Status status = next_line(message);
      if (status == Status::kReady) {
        if (!message.problem.empty() || add_line(message)) return status;
        continue;
      }
      if (held_.empty() || (status == Status::kWait && !input().stall_timer().has_expired(input().offset())))
        return status;
      release(message);
      return Status::kReady;
    }
  }

  std::size_t following_lines(std::span<std::string_view> /*lines*/) override { return 0; }
  bool is_between_lines() const override { return false; }

  void save(StateWriter& out) const override {
    LogReader::save(out);
    out.text(held_.view());
    out.number(held_line_);
  }

  void restore(StateReader& in) override {
    LogReader::restore(in);
    held_.append(in.text());
    held_line_ = in.number();
  }

 private:
  bool is_torn(std::string_view /*last_line*/) const override { return false; }

  // A failure is thrown again at the next call, once the held record is out.
  Status next_line(Message& message) {
    try {
      return LogReader::next(message);
    } catch (const Failure&) {
      if (held_.empty()) throw;
      return Status::kEnd;
    }
  }

  // Returns whether the line has pushed out the held record, which is then in `message`.
  bool add_line(Message& message) {
    const std::string_view line = message.original;
    const std::uint64_t number = message.line;
    if (held_.empty() && trim(line).empty()) return false;
    const bool pushes_out =
        !held_.empty() && (held_.size() + line.size() >= max_record_ || starts_record(message));
    if (pushes_out) release(message);
    if (held_.empty()) {
      held_line_ = number;
    } else {
      held_.push_back('\n');
    }
    held_.append(line);
    return pushes_out;
  }

  bool starts_record(const Message& line) const {
    return converter().starts_record(line.original) && (!has_time_ || has_time_(line));
  }

  void release(Message& message) {
    released_.swap(held_);
    held_.clear();
    const std::string_view record = released_.view();
    message.payload = message.original = record.substr(0, record.find_last_not_of('\n') + 1);
    message.converter = &converter();
    message.problem = {};
    message.line = held_line_;
  }

  std::size_t max_record_;
  ReadOptions::TimeTest has_time_;
  Buffer held_;
  std::uint64_t held_line_ = 0;
  Buffer released_;
};

}  // namespace

std::unique_ptr<Reader> make_log_reader(Input& input, const ReadOptions& options,
                                        std::shared_ptr<const Converter> converter) {
  if (options.multiline) {
    return std::make_unique<MultilineReader>(input, options, std::move(converter));
  }
  return std::make_unique<LogReader>(input, options, std::move(converter));
}

}  // namespace ep::formats
