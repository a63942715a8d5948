#include "operators/backpressure/backpressure.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "connect/io/clock.hpp"
#include "core/base/error.hpp"
#include "core/base/text.hpp"
#include "core/json/walk.hpp"
#include "core/stream/reserved.hpp"

namespace ep::run {
namespace {

using namespace std::chrono_literals;

// At the end, outputs are waited for in turns this long, so that a stuck one does not hold up the others.
constexpr Duration kTurn = 20ms;

std::string describe_failure(const NonBlockingWriter& writer) {
  std::string_view cause = std::strerror(writer.error());
  if (writer.error() == EPIPE) cause = "its reader has gone";
  if (writer.error() == ECONNRESET) {
    cause = "its reader has gone, and what it left unread in the socket is lost";
  }
  return fmt::format("cannot write to {}: {}", printable(writer.name()), cause);
}

bool has_lost_reader(const NonBlockingWriter& writer) {
  return writer.error() == EPIPE || writer.error() == ECONNRESET;
}

bool is_closed_stdout(const NonBlockingWriter& writer) {
  return writer.is_stdout() && writer.error() == EPIPE;
}

bool is_control_record(std::string_view line) {
  if (!line.starts_with(kRecordOpening)) return false;
  json::Member envelope;
  try {
    return json::Walk{line}.next(envelope) && !json::find_member(envelope.value, "control").empty();
  } catch (const RecordError&) {
    return false;  // After a `start`, a malformed event may pass unnoticed. A control record cannot.
  }
}

}  // namespace

Backpressure::Backpressure(const Settings& settings, Options options)
    : settings_(settings),
      options_(std::move(options)),
      turns_(options_.outputs.size(), options_.steps),
      is_only_stdout_(!options_.overflow && options_.outputs.size() == 1 &&
                      io::names_stdout(options_.outputs[0])) {}

void Backpressure::open() {
  branches_.reserve(options_.outputs.size());
  for (const std::string& path : options_.outputs) branches_.push_back({NonBlockingWriter{path}});
  if (options_.overflow) overflow_.emplace(io::File::prepare_output(*options_.overflow));
}

void Backpressure::abandon() {
  for (const std::string& path : options_.outputs) announce_failure(path);
  if (options_.overflow) announce_failure(*options_.overflow);
}

void Backpressure::begin(const std::optional<Control>& start) {
  is_framed_ = start.has_value();
  exit_.begin(start);
  if (overflow_) overflow_->begin(branch_start(start, branches_.size()));
  const ProcessingTime deadline = io::now() + std::max(options_.timeout, kTimeToConnect);
  for (std::size_t i = 0; i < branches_.size(); ++i) {
    Branch& branch = branches_[i];
    branch.is_archive = branch.writer.file() != nullptr && is_archive(*branch.writer.file());
    if (!branch.is_archive) prepare(branch, i, start);
    settle(i, branch.writer.make_room(1, deadline - io::now()));
  }
  flush();
}

void Backpressure::activate(const std::optional<Control>& start) {
  is_active_ = true;
  if (overflow_) overflow_->activate(branch_start(start, branches_.size()));
  for (std::size_t i = 0; i < branches_.size(); ++i) {
    if (branches_[i].is_archive) prepare(branches_[i], i, start);
  }
}

void Backpressure::prepare(Branch& branch, std::size_t index, const std::optional<Control>& start) {
  io::File* const file = branch.writer.file();
  const bool continues = file && empty_or_continue(*file, start);
  if (continues || !start || branch.writer.is_terminal()) return;
  Control own = *branch_start(start, index);
  if (branch.is_archive) own.origin.reset();
  branch.start = line_of(own);
  branch.is_behind = true;
}

std::string Backpressure::line_of(const Control& control) {
  Buffer line;
  records_.append(line, control);
  return line.str();
}

// Reading the clock for each event would cost as much as all the rest.
ProcessingTime Backpressure::time_if_needed() const {
  return turns_.has_trouble() ? io::now() : ProcessingTime{};
}

// What ep-sink would print for an event's line. Dies at the next call.
std::string_view Backpressure::as_shown(std::string_view line) {
  try {
    const std::string_view object = drop_envelope_.apply(trim(line));
    Buffer restored;
    shown_.clear();
    shown_.append(is_framed_ ? restore_reserved_keys(object, restored) : object);
    shown_.push_back('\n');
    return shown_.view();
  } catch (const RecordError&) {
    return line;  // Malformed, and passed on like that to any other output.
  }
}

void Backpressure::write(const Event& event) {
  line_.clear();
  records_.append(line_, event);
  if (!deal(line_.view())) overflow(event);
  if (!taken_back_.empty()) deal_taken_back();
}

bool Backpressure::deal(std::string_view line) {
  for (std::size_t tries = 0; tries < branches_.size() && !is_closing_; ++tries) {
    const std::optional<std::size_t> turn = turns_.take_turn(time_if_needed());
    if (!turn) break;
    Branch& branch = branches_[*turn];
    const bool is_shown = branch.writer.is_terminal();
    if (!settle(*turn, offer(branch, is_shown ? as_shown(line) : line, options_.timeout))) continue;
    if (is_shown) branch.last_shown = line;
    ++branch.events;
    // A line that is longer than the room goes out in pieces, while we are here to wait for it.
    if (!branch.writer.has_room(1)) settle(*turn, branch.writer.send(options_.timeout));
    return true;
  }
  return false;
}

// Adds `line`, after whatever control records the branch has missed, unless it has no room for them.
Backpressure::Status Backpressure::offer(Branch& branch, std::string_view line, Duration timeout) {
  const Status status = branch.is_behind ? catch_up(branch, timeout) : Status::kReady;
  return status == Status::kReady ? put(branch.writer, line, timeout) : status;
}

// A pipeline resumes only from a checkpoint that all its tools have, so none is left out. They are still in
// their place, as the branch has had no event since. The watermark may be newer than they are, and goes last.
Backpressure::Status Backpressure::catch_up(Branch& branch, Duration timeout) {
  NonBlockingWriter& writer = branch.writer;
  Status status = writer.make_room(1, timeout);
  if (status == Status::kReady && writer.is_blank()) status = put(writer, branch.start, timeout);
  std::deque<std::uint64_t>& missed = branch.missed_checkpoints;
  while (status == Status::kReady && !missed.empty()) {
    status = put(writer, line_of({.kind = Control::Kind::kCheckpoint, .id = missed.front()}), timeout);
    if (status == Status::kReady) missed.pop_front();
  }
  if (status == Status::kReady) status = put(writer, watermark_, timeout);
  if (status == Status::kReady) branch.is_behind = false;
  return status;
}

Backpressure::Status Backpressure::put(NonBlockingWriter& writer, std::string_view line, Duration timeout) {
  const Status status =
      writer.has_room(line.size()) ? Status::kReady : writer.make_room(line.size(), timeout);
  if (status == Status::kReady && !line.empty()) writer.add(line);
  return status;
}

// Draws the consequences of an attempt to write, and returns whether it went well.
bool Backpressure::settle(std::size_t index, Status status) {
  Branch& branch = branches_[index];
  if (branch.writer.take_progress()) turns_.reset(index);
  if (status == Status::kReady) return true;
  turns_.rest(index, io::now());
  if (status == Status::kNoRoom) return false;
  if (is_only_stdout_ && has_lost_reader(branch.writer)) throw io::StdoutClosed{};
  if (!is_closing_ && !branch.reported_error) {
    branch.reported_error = branch.writer.error();
    say(settings_, describe_failure(branch.writer));
  }
  branch.is_behind = !branch.writer.is_terminal() && (!branch.start.empty() || !watermark_.empty());
  branch.missed_checkpoints.clear();  // They were for the reader that has gone.
  take_back(branch, branch.writer.take_back());
  return false;
}

void Backpressure::take_back(Branch& branch, std::string_view lines) {
  if (branch.writer.is_terminal() && !lines.empty()) lines = branch.last_shown;  // It holds one at a time.
  while (!lines.empty()) {
    const std::string_view line = lines.substr(0, lines.find('\n') + 1);
    lines.remove_prefix(line.size());
    if (is_control_record(line)) continue;
    taken_back_.emplace_back(line);
    --branch.events;
  }
}

void Backpressure::deal_taken_back() {
  while (!taken_back_.empty()) {
    for (const std::string& line : std::exchange(taken_back_, {})) {
      if (!deal(line)) overflow({.object = trim(line)});
    }
  }
}

void Backpressure::overflow(const Event& event) {
  if (overflow_) {
    overflow_->write(event);
  } else if (shed_ == 0) {
    say(settings_, fmt::format("no output {}, so events are being shed (--overflow FILE would keep them)",
                               has_any_failed() ? "can be written to" : "has room"));
  }
  ++shed_;
}

bool Backpressure::has_any_failed() const {
  return std::ranges::any_of(branches_, [](const Branch& branch) {
    return branch.reported_error && !is_closed_stdout(branch.writer);
  });
}

void Backpressure::write(const Control& control) {
  if (control.kind == Control::Kind::kEnd) {
    end_ = control;
    return;
  }
  flush();  // If an output has failed, its events find another before this record overtakes them.
  if (overflow_) overflow_->write(control);
  const bool is_checkpoint = control.kind == Control::Kind::kCheckpoint;
  if (overflow_ && is_checkpoint) overflow_->flush();
  const io::File* const first = branches_.front().writer.file();
  if (is_checkpoint && first != nullptr) exit_.on_checkpoint(*first, control.id);
  const std::string line = line_of(control);
  const bool is_watermark = control.kind == Control::Kind::kWatermark;
  for (std::size_t i = 0; i < branches_.size(); ++i) {
    Branch& branch = branches_[i];
    if (!branch.writer.is_terminal() && (!branch.is_archive || (is_active_ && !is_checkpoint))) {
      const bool taken =
          !turns_.is_resting(i, time_if_needed()) && settle(i, offer(branch, line, options_.timeout));
      if (taken) continue;
      if (is_checkpoint) branch.missed_checkpoints.push_back(control.id);
      branch.is_behind |= is_watermark || is_checkpoint;
    }
  }
  if (is_watermark) watermark_ = line;
  deal_taken_back();
}

// What a dead reader left in a FIFO must be taken back before the next reader opens it.
std::span<const int> Backpressure::pipes_to_watch() {
  watched_.clear();
  for (Branch& branch : branches_) {
    if (branch.writer.is_working_pipe()) watched_.push_back(branch.writer.file()->descriptor());
  }
  return watched_;
}

void Backpressure::flush() {
  for (std::size_t i = 0; i < branches_.size(); ++i) {
    if (branches_[i].writer.check_reader() == Status::kFailed) settle(i, Status::kFailed);
  }
  do {
    deal_taken_back();
    for (std::size_t i = 0; i < branches_.size(); ++i) {
      Branch& branch = branches_[i];
      if (turns_.is_resting(i, time_if_needed())) continue;
      if (branch.is_behind && !settle(i, offer(branch, {}, 0s))) continue;
      settle(i, branch.writer.send(0s));
    }
  } while (!taken_back_.empty());
  if (overflow_) overflow_->flush();
}

std::optional<ProcessingTime> Backpressure::deadline() const {
  std::optional<ProcessingTime> first;
  for (std::size_t i = 0; i < branches_.size() && turns_.has_trouble(); ++i) {
    if (!branches_[i].is_behind && branches_[i].writer.unsent().empty()) continue;
    first = std::min(turns_.rests_until(i), first.value_or(ProcessingTime::max()));
  }
  return first;
}

void Backpressure::close() {
  flush();
  is_closing_ = true;
  if (end_ && !overflow_ && has_any_failed()) end_->lost += shed_;
  std::vector<std::string> problems = finish_all();
  deal_taken_back();
  if (overflow_ && end_) overflow_->write(*end_);
  if (overflow_) overflow_->close();
  if (io::File* const first = branches_.front().writer.file(); end_ && problems.empty() && first != nullptr) {
    exit_.on_end(*first, branches_.front().events > 0);
    first->close();
    exit_.on_closed(end_->ending);
  }
  if (!overflow_ && shed_ > 0) {
    problems.push_back(fmt::format("shed {}", count_of(shed_, "event")));
    // Shedding for a slow reader is what was asked for. Shedding for a full disk is not.
    if (problems.size() == 1 && !has_any_failed()) return say(settings_, problems.front());
  }
  if (problems.empty()) return;
  for (std::size_t i = 0; i + 1 < problems.size(); ++i) say(settings_, problems[i]);
  throw Failure{problems.back()};
}

// Gives each output its last records, and says what is wrong with those that do not take them.
std::vector<std::string> Backpressure::finish_all() {
  const ProcessingTime deadline = io::now() + turns_.longest_step();
  std::vector<std::string> problems;
  std::vector<bool> done(branches_.size());
  for (Duration timeout = 0s; std::find(done.begin(), done.end(), false) != done.end(); timeout = kTurn) {
    const bool is_last_round = io::now() >= deadline;
    for (std::size_t i = 0; i < branches_.size(); ++i) {
      if (done[i]) continue;
      Branch& branch = branches_[i];
      const Status status = finish(branch, timeout);
      settle(i, status);
      done[i] = status != Status::kNoRoom || is_last_round;
      if (status == Status::kFailed && !is_closed_stdout(branch.writer)) {
        const bool is_news = branch.reported_error != branch.writer.error();
        problems.push_back(is_news ? describe_failure(branch.writer)
                                   : printable(branch.writer.name()) + " has not recovered");
      } else if (status == Status::kNoRoom && is_last_round) {
        take_back(branch, branch.writer.unsent());
        problems.push_back(fmt::format("{} {} after {}", printable(branch.writer.name()),
                                       branch.writer.file() ? "is still stuck" : "still has no reader",
                                       format_duration(turns_.longest_step())));
      }
    }
  }
  return problems;
}

Backpressure::Status Backpressure::finish(Branch& branch, Duration timeout) {
  Status status = Status::kReady;
  if (!branch.has_end) {
    const bool gets_end = end_ && !branch.writer.is_terminal();
    // Even with no record to write, an output that has no room counts as stuck.
    status = branch.writer.make_room(1, timeout);
    if (status == Status::kReady) status = offer(branch, gets_end ? line_of(*end_) : "", timeout);
    branch.has_end = status == Status::kReady;
  }
  if (status == Status::kReady) status = branch.writer.send(timeout);
  return status == Status::kReady && branch.writer.error() != 0 ? Status::kFailed : status;
}

void Backpressure::report(Stats& stats) const {
  Stats outputs;
  for (const Branch& branch : branches_) outputs.add(branch.writer.name(), branch.events);
  stats.add("overflow", shed_);
  stats.add_raw("outputs", outputs.json());
}

}  // namespace ep::run
