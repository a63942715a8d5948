#include "host/run/runtime.hpp"

#include <fmt/format.h>
#include <poll.h>

#include <algorithm>
#include <cerrno>
#include <new>
#include <numeric>

#include "connect/io/clock.hpp"
#include "connect/io/signals.hpp"
#include "connect/sink/file_target.hpp"
#include "core/base/text.hpp"
#include "core/json/text.hpp"
#include "host/metrics/server.hpp"
#include "host/run/sink.hpp"
#include "host/run/stream_destination.hpp"

namespace ep::run {
namespace {

using namespace std::chrono_literals;

// A tool that always has input never waits, so its rare results would otherwise sit in a buffer.
constexpr Duration kLongestUnflushed = 20ms;

std::unique_ptr<Destination> open_stream(const Settings& settings, const std::string& path) {
  io::File file = io::File::prepare_output(path);
  if (!file.is_stdout() || !file.is_terminal()) return std::make_unique<StreamDestination>(std::move(file));
  auto preview =
      std::make_unique<Sink>(settings, std::make_unique<sink::FileTarget>(sink::FileTarget::Options{}),
                             Sink::Options{.is_preview = true});
  preview->open();
  return preview;
}

std::vector<std::unique_ptr<Destination>> main_output(const Settings& settings,
                                                      std::unique_ptr<Destination> main) {
  std::vector<std::unique_ptr<Destination>> outputs;
  outputs.push_back(main ? std::move(main) : open_stream(settings, "-"));
  return outputs;
}

}  // namespace

Runtime::Runtime(const Settings& settings, std::unique_ptr<Destination> main)
    : settings_(settings),
      outputs_(main_output(settings, std::move(main))),
      discards_(settings),
      guard_(settings, outputs_.front()->is_stdout()),
      leads_(settings.inputs.size()),
      stated_lateness_(std::max<std::size_t>(settings.inputs.size(), 1)),
      last_flush_(io::now()) {
  out_.resize(1 + settings.side_outputs.size());
  if (settings.stats_every) stats_due_ = io::now() + *settings.stats_every;
  if (settings.metrics) sample_due_ = io::now();
  publish_sample();
}

int Runtime::run(const std::function<Ending()>& work) {
  const bool writes_pipe = outputs_.front()->is_stdout() && io::pipe_id("-", io::standard_streams().output);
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
  try {
    attempt([&] {
      ending = work();
      finish(ending);
    });
  } catch (const UsageError&) {
    guard_.announce(io::PipeNote::Verdict::kMisused);
    throw;
  }
  attempt([&] { discards_.close(); });
  if (sound && !stdout_closed && start_ && ending != Ending::kCut) {
    attempt([&] {
      control({.kind = Control::Kind::kEnd,
               .ending = ending,
               .is_provisional = is_provisional_ && ending == Ending::kComplete,
               .lost = lost()});
    });
  }
  // A service manager sees only the last status, and would restart a wrong command for ever.
  const bool is_misused = (!sound || ending == Ending::kCut) && guard_.follows_misuse();
  if (!sound || is_misused)
    guard_.announce(is_misused ? io::PipeNote::Verdict::kMisused : io::PipeNote::Verdict::kFailed);
  if (!sound && !begun_) attempt([&] { abandon_outputs(); });
  for (std::size_t i = outputs_.size(); begun_ && i-- > 0;) attempt([&] { outputs_[i]->close(); });

  const bool failed = !sound || (ending == Ending::kCut && !stdout_closed);
  if (writes_pipe) discards_.wait_for_others();
  if (settings_.stats || settings_.stats_every) write_stats();
  sample_.has_ended = true;
  publish_sample();
  if (failed) return is_misused ? kExitUsage : kExitFailed;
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
  guard_.check_own_files();
}

void Runtime::begin(const std::optional<Control>& start) {
  start_ = start;
  if (start && start->origin) {
    sample_.checkpointed_at = io::now();
    may_have_new_sinks_ = start->origin->resumed_from == 0 || start->origin->is_automatic;
  }
  if (start && !ends_pipeline()) guard_.note_writes_start();
  guard_.exchange_notes();
  for (std::size_t port = 0; port < outputs_.size(); ++port) outputs_[port]->begin(branch_start(start, port));
  begun_ = true;
  guard_.note_begun();
  restore_lost(outputs_.front()->lost_before_checkpoint());
}

void Runtime::activate() {
  guard_.exchange_notes();
  guard_.check_running_programs();
  guard_.check_downstream();
  for (std::size_t port = 0; port < outputs_.size(); ++port) {
    outputs_[port]->activate(branch_start(start_, port));
  }
  discards_.activate(start_, guard_.shares_errors_file());
  active_ = true;
}

void Runtime::finish(Ending ending) {
  if (begun_ && ending != Ending::kCut) {
    if (ending == Ending::kComplete && !has_framed_input_) guard_.check_upstream_status();
    if (!active_ && in_ == 0)
      guard_.check_empty_input(has_framed_input_ || has_bytes_from_pipe_ || ending == Ending::kStopped);
    if (in_ > 0 && discards_.rejected() == in_ && !is_resumed(start_)) note_all_rejected();
    ensure_active();
  }
  flush();  // An output that fails now must keep `end` from all the others.
}

void Runtime::abandon_outputs() {
  for (const std::string& path : settings_.side_outputs) announce_failure(path);
  if (settings_.late_path) announce_failure(*settings_.late_path);
  outputs_.front()->abandon();
}

void Runtime::event(const Event& event, Port port) {
  ensure_active();
  const auto index = static_cast<std::size_t>(port);
  outputs_[index]->write(event);
  ++out_[index];
}

bool Runtime::takes_lines() const {
  return outputs_.size() == 1 && dynamic_cast<StreamDestination*>(outputs_.front().get()) != nullptr;
}

void Runtime::write_lines(std::string_view lines, std::uint64_t events) {
  ensure_active();
  dynamic_cast<StreamDestination&>(*outputs_.front()).write_lines(lines);
  out_.front() += events;
}

void Runtime::watermark(EventTime time) {
  if (time <= watermark_ || time < kFirstTime) return;
  watermark_ = time;
  control({.kind = Control::Kind::kWatermark,
           .time = time,
           .lateness = std::exchange(lateness_to_state_, std::nullopt)});
}

void Runtime::idle(EventTime time) { control({.kind = Control::Kind::kIdle, .time = time}); }

void Runtime::control(const Control& control) {
  const bool proves_nothing =
      control.kind == Control::Kind::kIdle || control.kind == Control::Kind::kCheckpoint;
  if (!proves_nothing || is_under_way()) ensure_active();
  Control record = control;
  if (record.kind != Control::Kind::kUnknown && record.kind == last_read_.kind &&
      record.time == last_read_.time) {
    record.unknown_inside = last_read_.unknown_inside;
    record.unknown_beside = last_read_.unknown_beside;
  }
  const bool is_checkpoint = record.kind == Control::Kind::kCheckpoint;
  // A checkpoint would complete without a sink that has yet to enter itself in the directory.
  if (is_checkpoint && std::exchange(may_have_new_sinks_, false)) guard_.await_branches();
  // The main output goes last, so that no checkpoint completes before the others have all that precedes it.
  for (std::size_t i = outputs_.size(); i-- > 0;) {
    outputs_[i]->write(record);
    if (is_checkpoint) outputs_[i]->flush();
  }
  if (is_checkpoint) sample_.checkpointed_at = io::now();
  if (record.kind == Control::Kind::kWatermark || record.kind == Control::Kind::kIdle)
    sample_.watermark = std::max(sample_.watermark.value_or(record.time), record.time);
}

void Runtime::explain_lost(std::uint64_t count, std::string_view when) {
  if (count > 0) warn(fmt::format("{} had been discarded {}", count_of(count, "record"), when));
}

void Runtime::restore_lost(std::uint64_t count) {
  add_lost(count);
  explain_lost(count, "before the checkpoint");
}

void Runtime::note_lateness(std::size_t input, Duration lateness) {
  if (std::exchange(stated_lateness_[input], lateness) != lateness) lateness_to_state_ = lateness;
}

void Runtime::note_lead(std::size_t input, Duration lead) {
  leads_[input] = std::max(leads_[input].value_or(Duration{}), lead);
}

void Runtime::late(const Event& event, Duration behind) {
  ensure_active();
  const std::optional<Duration> allowed =
      stated_lateness_[event.input] ? stated_lateness_[event.input] : leads_[event.input];
  // Before its first watermark, a live source goes by the clock alone.
  const bool is_by_clock = !allowed && event.time && start_ && start_->live;
  const Duration needed = is_by_clock ? io::now().time_since_epoch() - event.time->time_since_epoch()
                                      : allowed.value_or(Duration{}) + behind;
  discards_.count_late(event, settings_.inputs[event.input].label(), behind, needed);
  if (settings_.late_path) outputs_.back()->write(event);
}

void Runtime::reject(const Rejection& rejection) {
  if (settings_.errors_path) ensure_active();
  discards_.reject(rejection);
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
  if (sample_due_ && *sample_due_ <= now) {
    publish_sample();
    sample_due_ = now + metrics::kBetweenSamples;
  }
}

void Runtime::flush() {
  if (!begun_) return;
  discards_.flush();
  for (const auto& output : outputs_) output->flush();
  last_flush_ = io::now();
}

void Runtime::flush_for_checkpoint() {
  if (is_under_way()) ensure_active();
  flush();
}

std::optional<ProcessingTime> Runtime::own_deadline() const {
  return earlier(earlier(stats_due_, sample_due_), begun_ ? outputs_.front()->deadline() : std::nullopt);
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
  watched.push_back({.fd = outputs_.front()->is_stdout() ? io::standard_streams().output : -1});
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

void Runtime::count(metrics::Sample& sample) const {
  sample.tool = settings_.tool;
  sample.in = in_;
  sample.out = out_.front() - outputs_.front()->shed();
  sample.routed = std::accumulate(out_.begin() + 1, out_.end(), std::uint64_t{0});
  sample.rejected = discards_.rejected();
  sample.late = discards_.late();
}

void Runtime::publish_sample() {
  if (!settings_.metrics) return;
  metrics::Sample sample = sample_;
  sample.taken_at = io::now();
  count(sample);
  if (measure_ && !sample.has_ended) measure_(sample);
  settings_.metrics->publish(settings_.stage, sample);
}

Stats common_stats(const metrics::Sample& counts) {
  Stats stats;
  stats.add_raw("tool", json::quote(counts.tool));
  stats.add("in", counts.in);
  stats.add("out", counts.out);
  stats.add("rejected", counts.rejected);
  stats.add("late", counts.late);
  return stats;
}

void Runtime::write_stats() const {
  metrics::Sample counts;
  count(counts);
  Stats stats = common_stats(counts);
  if (out_.size() > 1) stats.add("routed", counts.routed);
  if (report_) report_(stats);
  outputs_.front()->report(stats);
  io::write_stderr(stats.json() + '\n');
}

}  // namespace ep::run
