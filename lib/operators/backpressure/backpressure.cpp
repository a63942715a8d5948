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

std::string describe_failure(const Outlet& outlet) {
  std::string_view cause = std::strerror(outlet.error());
  if (outlet.error() == EPIPE) cause = "its reader has gone";
  if (outlet.error() == ECONNRESET) {
    cause = "its reader has gone, and what it left unread in the socket is lost";
  }
  return fmt::format("cannot write to {}: {}", printable(outlet.name()), cause);
}

bool has_lost_reader(const Outlet& outlet) { return outlet.error() == EPIPE || outlet.error() == ECONNRESET; }

bool is_closed_stdout(const Outlet& outlet) { return outlet.is_stdout() && outlet.error() == EPIPE; }

bool is_control_record(std::string_view line) {
  if (!line.starts_with(kRecordOpening)) return false;
  try {
    return !json::find_member(json::find_member(line, "_ep"), "control").empty();
  } catch (const RecordError&) {
    return false;  // After a `start`, a malformed event may pass unnoticed. A control record cannot.
  }
}

}  // namespace

Backpressure::Backpressure(const Settings& settings, Options options)
    : settings_(settings),
      options_(std::move(options)),
      rota_(options_.outputs.size(), options_.steps),
      is_only_stdout_(!options_.overflow && options_.outputs.size() == 1 &&
                      io::names_stdout(options_.outputs[0])) {}

void Backpressure::open() {
  branches_.reserve(options_.outputs.size());
  for (const std::string& path : options_.outputs) branches_.push_back({Outlet{path}});
  if (options_.overflow) overflow_.emplace(io::File::prepare_output(*options_.overflow));
}

void Backpressure::abandon() {
  for (const std::string& path : options_.outputs) announce_failure(path);
  if (options_.overflow) announce_failure(*options_.overflow);
}

void Backpressure::begin(const std::optional<Control>& start) {
  is_framed_ = start.has_value();
  if (overflow_) overflow_->begin(branch_start(start, branches_.size()));
  const ProcessingTime deadline = io::now() + std::max(options_.timeout, kTimeToConnect);
  for (std::size_t i = 0; i < branches_.size(); ++i) {
    Branch& branch = branches_[i];
    branch.is_archive = branch.outlet.file() != nullptr && is_archive(*branch.outlet.file());
    if (!branch.is_archive) prepare(branch, i, start);
    settle(i, branch.outlet.make_room(1, deadline - io::now()));
  }
  flush();
}

void Backpressure::activate(const std::optional<Control>& start) {
  if (overflow_) overflow_->activate(branch_start(start, branches_.size()));
  for (std::size_t i = 0; i < branches_.size(); ++i) {
    if (branches_[i].is_archive) prepare(branches_[i], i, start);
  }
}

void Backpressure::prepare(Branch& branch, std::size_t index, const std::optional<Control>& start) {
  io::File* const file = branch.outlet.file();
  const bool continues = file && empty_or_continue(*file, start);
  if (continues || !start || branch.outlet.is_terminal()) return;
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
ProcessingTime Backpressure::rota_time() const { return rota_.has_trouble() ? io::now() : ProcessingTime{}; }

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
    const std::optional<std::size_t> turn = rota_.take_turn(rota_time());
    if (!turn) break;
    Branch& branch = branches_[*turn];
    const bool is_shown = branch.outlet.is_terminal();
    if (!settle(*turn, offer(branch, is_shown ? as_shown(line) : line, options_.timeout))) continue;
    if (is_shown) branch.last_shown = line;
    ++branch.events;
    // A line that is longer than the room goes out in pieces, while we are here to wait for it.
    if (!branch.outlet.has_room(1)) settle(*turn, branch.outlet.send(options_.timeout));
    return true;
  }
  return false;
}

// Adds `line`, after whatever control records the branch has missed, unless it has no room for them.
Backpressure::Status Backpressure::offer(Branch& branch, std::string_view line, Duration patience) {
  const Status status = branch.is_behind ? catch_up(branch, patience) : Status::kReady;
  return status == Status::kReady ? put(branch.outlet, line, patience) : status;
}

// A pipeline resumes only from a checkpoint that all its tools have, so none is left out. They are still in
// their place, as the branch has had no event since. The watermark may be newer than they are, and goes last.
Backpressure::Status Backpressure::catch_up(Branch& branch, Duration patience) {
  Outlet& outlet = branch.outlet;
  Status status = outlet.make_room(1, patience);
  if (status == Status::kReady && outlet.is_blank()) status = put(outlet, branch.start, patience);
  Ring<std::uint64_t>& missed = branch.missed_checkpoints;
  while (status == Status::kReady && !missed.empty()) {
    status = put(outlet, line_of({.kind = Control::Kind::kCheckpoint, .id = missed.front()}), patience);
    if (status == Status::kReady) missed.pop_front();
  }
  if (status == Status::kReady) status = put(outlet, watermark_, patience);
  if (status == Status::kReady) branch.is_behind = false;
  return status;
}

Backpressure::Status Backpressure::put(Outlet& outlet, std::string_view line, Duration patience) {
  const Status status =
      outlet.has_room(line.size()) ? Status::kReady : outlet.make_room(line.size(), patience);
  if (status == Status::kReady && !line.empty()) outlet.add(line);
  return status;
}

// Draws the consequences of an attempt to write, and returns whether it went well.
bool Backpressure::settle(std::size_t index, Status status) {
  Branch& branch = branches_[index];
  if (branch.outlet.take_progress()) rota_.reset(index);
  if (status == Status::kReady) return true;
  rota_.rest(index, io::now());
  if (status == Status::kNoRoom) return false;
  if (is_only_stdout_ && has_lost_reader(branch.outlet)) throw io::StdoutClosed{};
  if (!is_closing_ && !branch.reported_error) {
    branch.reported_error = branch.outlet.error();
    say(settings_, describe_failure(branch.outlet));
  }
  branch.is_behind = !branch.outlet.is_terminal() && (!branch.start.empty() || !watermark_.empty());
  branch.missed_checkpoints.clear();  // They were for the reader that has gone.
  take_back(branch, branch.outlet.take_back());
  return false;
}

void Backpressure::take_back(Branch& branch, std::string_view lines) {
  if (branch.outlet.is_terminal() && !lines.empty()) lines = branch.last_shown;  // It holds one at a time.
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
    return branch.reported_error && !is_closed_stdout(branch.outlet);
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
  const std::string line = line_of(control);
  const bool is_watermark = control.kind == Control::Kind::kWatermark;
  for (std::size_t i = 0; i < branches_.size(); ++i) {
    Branch& branch = branches_[i];
    if (!branch.outlet.is_terminal() && !(is_checkpoint && branch.is_archive)) {
      const bool taken =
          !rota_.is_resting(i, rota_time()) && settle(i, offer(branch, line, options_.timeout));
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
    if (branch.outlet.is_working_pipe()) watched_.push_back(branch.outlet.file()->descriptor());
  }
  return watched_;
}

void Backpressure::flush() {
  for (std::size_t i = 0; i < branches_.size(); ++i) {
    if (branches_[i].outlet.check_reader() == Status::kFailed) settle(i, Status::kFailed);
  }
  do {
    deal_taken_back();
    for (std::size_t i = 0; i < branches_.size(); ++i) {
      Branch& branch = branches_[i];
      if (rota_.is_resting(i, rota_time())) continue;
      if (branch.is_behind && !settle(i, offer(branch, {}, 0s))) continue;
      settle(i, branch.outlet.send(0s));
    }
  } while (!taken_back_.empty());
  if (overflow_) overflow_->flush();
}

std::optional<ProcessingTime> Backpressure::deadline() const {
  std::optional<ProcessingTime> first;
  for (std::size_t i = 0; i < branches_.size() && rota_.has_trouble(); ++i) {
    if (!branches_[i].is_behind && branches_[i].outlet.unsent().empty()) continue;
    first = std::min(rota_.rests_until(i), first.value_or(ProcessingTime::max()));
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
  const ProcessingTime deadline = io::now() + rota_.longest_step();
  std::vector<std::string> problems;
  std::vector<bool> done(branches_.size());
  for (Duration patience = 0s; std::find(done.begin(), done.end(), false) != done.end(); patience = kTurn) {
    const bool is_last_round = io::now() >= deadline;
    for (std::size_t i = 0; i < branches_.size(); ++i) {
      if (done[i]) continue;
      Branch& branch = branches_[i];
      const Status status = finish(branch, patience);
      settle(i, status);
      done[i] = status != Status::kNoRoom || is_last_round;
      if (status == Status::kFailed && !is_closed_stdout(branch.outlet)) {
        const bool is_news = branch.reported_error != branch.outlet.error();
        problems.push_back(is_news ? describe_failure(branch.outlet)
                                   : printable(branch.outlet.name()) + " has not recovered");
      } else if (status == Status::kNoRoom && is_last_round) {
        take_back(branch, branch.outlet.unsent());
        problems.push_back(fmt::format("{} {} after {}", printable(branch.outlet.name()),
                                       branch.outlet.file() ? "is still stuck" : "still has no reader",
                                       format_duration(rota_.longest_step())));
      }
    }
  }
  return problems;
}

Backpressure::Status Backpressure::finish(Branch& branch, Duration patience) {
  Status status = Status::kReady;
  if (!branch.has_end) {
    const bool gets_end = end_ && !branch.outlet.is_terminal();
    // Even with no record to write, an output that has no room counts as stuck.
    status = branch.outlet.make_room(1, patience);
    if (status == Status::kReady) status = offer(branch, gets_end ? line_of(*end_) : "", patience);
    branch.has_end = status == Status::kReady;
  }
  if (status == Status::kReady) status = branch.outlet.send(patience);
  return status == Status::kReady && branch.outlet.error() != 0 ? Status::kFailed : status;
}

void Backpressure::report(Stats& stats) const {
  Stats outputs;
  for (const Branch& branch : branches_) outputs.add(branch.outlet.name(), branch.events);
  stats.add("overflow", shed_);
  stats.add_raw("outputs", outputs.json());
}

}  // namespace ep::run
