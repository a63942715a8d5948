#include "host/run/runtime.hpp"

#include <fmt/format.h>
#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <new>
#include <numeric>

#include "connect/io/clock.hpp"
#include "connect/io/overlap.hpp"
#include "connect/io/signals.hpp"
#include "connect/sink/file_target.hpp"
#include "core/base/text.hpp"
#include "core/json/text.hpp"
#include "host/run/sink.hpp"
#include "host/run/stream_destination.hpp"

namespace ep::run {
namespace {

using namespace std::chrono_literals;

// A tool that always has input never waits, so its rare results would otherwise sit in a buffer.
constexpr Duration kLongestUnflushed = 20ms;

std::unique_ptr<Destination> open_stream(const Settings& settings, const std::string& path) {
  io::File file = io::File::open_output(path);
  if (!file.is_stdout() || !file.is_terminal()) return std::make_unique<StreamDestination>(std::move(file));
  return std::make_unique<Sink>(settings, std::make_unique<FileTarget>(FileTarget::Options{}),
                                Sink::Options{.checkpoints = false});
}

void refuse_overlap(const Settings& settings, bool writes_stdout) {
  std::vector<std::string> outputs = settings.side_outputs;
  outputs.insert(outputs.end(), settings.own_outputs.begin(), settings.own_outputs.end());
  if (settings.late_path) outputs.push_back(*settings.late_path);
  if (settings.errors_path) outputs.push_back(*settings.errors_path);
  if (writes_stdout) outputs.emplace_back("-");
  io::refuse_overlap(files_read(settings), outputs);
}

}  // namespace

Runtime::Runtime(const Settings& settings, std::unique_ptr<Destination> main)
    : settings_(settings), discards_(settings), leads_(settings.inputs.size()), last_flush_(io::now()) {
  outputs_.push_back(main ? std::move(main) : open_stream(settings, "-"));
  out_.resize(1 + settings.side_outputs.size());
  if (settings.stats_every) stats_due_ = io::now() + *settings.stats_every;
}

int Runtime::run(const std::function<Ending()>& work) {
  Ending ending = Ending::kCut;
  bool stdout_closed = false;
  bool sound = true;
  const auto attempt = [&](const std::function<void()>& step) {
    try {
      sound &= succeeds(step);
    } catch (const io::StdoutClosed&) {
      stdout_closed = true;
    }
  };
  attempt([&] {
    ending = work();
    flush();  // An output that fails now must keep `end` from all the others.
  });
  attempt([&] { discards_.close(); });
  if (sound && !stdout_closed && framed_ && ending != Ending::kCut) {
    attempt([&] { control({.kind = Control::Kind::kEnd, .ending = ending, .lost = lost()}); });
  }
  if (!sound && !begun_) attempt([&] { abandon_outputs(); });
  for (std::size_t i = outputs_.size(); begun_ && i-- > 0;) attempt([&] { outputs_[i]->close(); });

  const bool failed = !sound || (ending == Ending::kCut && !stdout_closed);
  if (settings_.stats || settings_.stats_every) write_stats();
  if (failed) return kExitFailed;
  return lost() > 0 && !stdout_closed ? kExitLost : 0;
}

bool Runtime::succeeds(const std::function<void()>& step) {
  try {
    step();
    return true;
  } catch (const Failure& failure) {
    warn(failure.what());
  } catch (const std::bad_alloc&) {
    warn("out of memory");
  }
  return false;
}

void Runtime::open() {
  outputs_.front()->open();
  discards_.open();
  for (const std::string& path : settings_.side_outputs) outputs_.push_back(open_stream(settings_, path));
  if (settings_.late_path) outputs_.push_back(open_stream(settings_, *settings_.late_path));
  // Only now do all the files exist, and none has been emptied yet.
  refuse_overlap(settings_, outputs_.front()->is_stdout());
}

void Runtime::begin(const std::optional<Control>& start) {
  framed_ = start.has_value();
  for (std::size_t port = 0; port < outputs_.size(); ++port) outputs_[port]->begin(branch_start(start, port));
  discards_.begin(start);
  begun_ = true;
}

void Runtime::abandon_outputs() {
  for (const std::string& path : settings_.side_outputs) announce_failure(path);
  if (settings_.late_path) announce_failure(*settings_.late_path);
  outputs_.front()->abandon();
}

void Runtime::event(const Event& event, Port port) {
  const auto index = static_cast<std::size_t>(port);
  outputs_[index]->write(event);
  ++out_[index];
}

bool Runtime::takes_lines() const {
  return outputs_.size() == 1 && dynamic_cast<StreamDestination*>(outputs_.front().get()) != nullptr;
}

void Runtime::write_lines(std::string_view lines, std::uint64_t events) {
  dynamic_cast<StreamDestination&>(*outputs_.front()).write_lines(lines);
  out_.front() += events;
}

void Runtime::watermark(EventTime time) {
  if (time <= watermark_ || time < kFirstTime) return;
  watermark_ = time;
  control({.kind = Control::Kind::kWatermark, .time = time});
}

void Runtime::idle(EventTime time) { control({.kind = Control::Kind::kIdle, .time = time}); }

void Runtime::control(const Control& control) {
  Control record = control;
  if (record.kind != Control::Kind::kUnknown && record.kind == last_read_.kind &&
      record.time == last_read_.time) {
    record.unknown_inside = last_read_.unknown_inside;
    record.unknown_beside = last_read_.unknown_beside;
  }
  // The main output goes last, so that no checkpoint completes before the others have all that precedes it.
  const bool is_checkpoint = record.kind == Control::Kind::kCheckpoint;
  if (is_checkpoint) discards_.sync();
  for (std::size_t i = outputs_.size(); i-- > 0;) {
    outputs_[i]->write(record);
    if (is_checkpoint) outputs_[i]->flush();
  }
}

void Runtime::explain_lost(std::uint64_t count, std::string_view when) {
  if (count > 0) warn(fmt::format("{} had been discarded {}", count_of(count, "record"), when));
}

void Runtime::note_lead(std::size_t input, Duration lead) { leads_[input] = std::max(leads_[input], lead); }

void Runtime::late(const Event& event, Duration behind) {
  discards_.count_late(event, settings_.inputs[event.input].label(), behind, leads_[event.input] + behind);
  if (settings_.late_path) outputs_.back()->write(event);
}

void Runtime::reject(const Event& event, std::string_view cause) {
  Buffer line;
  RecordWriter{}.append(line, event);
  reject({.cause = cause,
          .input = event.input < settings_.inputs.size() ? settings_.inputs[event.input].label() : "input",
          .line = event.line,
          .record = trim(line.view())});
}

void Runtime::tick(ProcessingTime now) {
  // Branches that meet again downstream must advance together, or the reader holds one while it awaits
  // another.
  const bool branches = outputs_.size() > 1;
  const std::optional<ProcessingTime> deadline = own_deadline();
  if (branches || now - last_flush_ >= kLongestUnflushed || (deadline && *deadline <= now)) flush();
  if (stats_due_ && *stats_due_ <= now) {
    write_stats();
    stats_due_ = now + *settings_.stats_every;
  }
}

void Runtime::flush() {
  if (!begun_) return;
  discards_.flush();
  for (const auto& output : outputs_) output->flush();
  last_flush_ = io::now();
}

std::optional<ProcessingTime> Runtime::own_deadline() const {
  return earlier(stats_due_, begun_ ? outputs_.front()->deadline() : std::nullopt);
}

std::optional<std::size_t> Runtime::wait(std::span<const int> descriptors,
                                         std::optional<ProcessingTime> deadline) {
  std::optional<std::size_t> ready = poll(descriptors, Duration{});
  if (!ready) flush();
  while (!ready) {
    if (io::stop_requested() && !std::exchange(stop_announced_, true)) break;
    const ProcessingTime now = io::now();
    if (deadline && *deadline <= now) break;
    const std::optional<ProcessingTime> wake = earlier(deadline, own_deadline());
    ready = poll(descriptors, wake ? std::optional{*wake - now} : std::nullopt);
    if (!ready) tick(io::now());
  }
  return ready;
}

std::optional<std::size_t> Runtime::poll(std::span<const int> descriptors, std::optional<Duration> timeout) {
  thread_local std::vector<pollfd> watched;
  watched.clear();
  for (const int descriptor : descriptors) watched.push_back({.fd = descriptor, .events = POLLIN});
  watched.push_back({.fd = stop_announced_ ? -1 : io::stop_descriptor(), .events = POLLIN});
  const std::size_t stdout_index = watched.size();
  watched.push_back({.fd = outputs_.front()->is_stdout() ? STDOUT_FILENO : -1});
  if (begun_) {
    for (const int descriptor : outputs_.front()->pipes_to_watch()) watched.push_back({.fd = descriptor});
  }

  const auto nanos = static_cast<std::int64_t>(std::clamp<Duration>(timeout.value_or(1h), 0s, 1h).count());
  const timespec limit{.tv_sec = nanos / std::nano::den, .tv_nsec = nanos % std::nano::den};
  if (ppoll(watched.data(), watched.size(), &limit, nullptr) < 0 && errno != EINTR) {
    throw_system_failure("cannot wait for input");
  }
  if ((watched[stdout_index].revents & (POLLERR | POLLHUP)) != 0) throw io::StdoutClosed{};
  const auto is_broken = [](const pollfd& pipe) { return pipe.revents != 0; };
  if (std::ranges::any_of(std::span{watched}.subspan(stdout_index + 1), is_broken)) flush();
  for (std::size_t i = 0; i < descriptors.size(); ++i) {
    if (watched[i].revents != 0) return i;
  }
  return std::nullopt;
}

void Runtime::write_stats() const {
  Stats stats;
  stats.add_raw("tool", json::quote(settings_.tool));
  stats.add("in", in_);
  stats.add("out", out_.front() - outputs_.front()->shed());
  stats.add("rejected", discards_.rejected());
  stats.add("late", discards_.late());
  if (out_.size() > 1) stats.add("routed", std::accumulate(out_.begin() + 1, out_.end(), std::uint64_t{0}));
  if (report_) report_(stats);
  outputs_.front()->report(stats);
  io::write_stderr(stats.json() + '\n');
}

}  // namespace ep::run
