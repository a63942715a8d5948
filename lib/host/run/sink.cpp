#include "host/run/sink.hpp"

#include <fmt/format.h>

#include <thread>

#include "connect/io/clock.hpp"
#include "connect/io/signals.hpp"
#include "core/base/text.hpp"
#include "core/json/text.hpp"
#include "core/json/walk.hpp"
#include "core/stream/reserved.hpp"
#include "host/recovery/names.hpp"
#include "host/run/output_guard.hpp"

namespace ep::run {
namespace {

// While output is held back, how often to look whether its checkpoint is complete.
constexpr std::chrono::milliseconds kLookEvery{5};
constexpr std::chrono::seconds kPatienceWithOtherSinks{10};

}  // namespace

void Sink::begin(const std::optional<Control>& start) {
  framed_ = start.has_value();
  is_saved_ = !settings_.inputs.empty() && !options_.is_preview &&
              !io::can_be_read_only_once(settings_.inputs[0].path);
  if (start && start->live && !is_saved_) {
    expect(sink::Target::Pace::kLive);
  } else if (reads_only_files(settings_)) {
    expect(sink::Target::Pace::kFinite);
  }
  if (start && start->origin && (!options_.is_preview || start->origin->is_automatic)) {
    recovery::Options options = checkpoint_options(settings_);
    if (options_.is_preview) {
      options.command = "ep-sink";
      options.spellings.clear();
    }
    options.command += options_.identity;
    for (std::string& spelling : options.spellings) spelling += options_.identity;
    prepared_ = committed_ = start->origin->resumed_from;
    if (const auto& resumed = checkpoints_.emplace(options, *start->origin).resumed()) {
      saved_ = resumed->reader();
      had_event_ = saved_->flag();
      if (saved_->version() > 1) {
        lost_before_ = saved_->number();
        has_times_ = saved_->flag();
      }
    }
    if (!start->origin->topics.empty()) has_times_ = true;
    target_->use_log(checkpoints_->log());
    target_->use_history(
        {.sink_name = recovery::participant_name(options.command, start->origin->fingerprint),
         .delivered = checkpoints_->newest_delivered(),
         .topics = start->origin->topics,
         .resumed_from = start->origin->resumed_from,
         .folder = checkpoints_->folder().path()});
  } else if (settings_.checkpoint_directory && !is_stdout()) {
    refuse_stream_without_checkpoints();
  }
  if (!target_->is_file()) recover();
  if (checkpoints_) checkpoints_->announce_ready();
}

void Sink::expect(sink::Target::Pace pace) {
  pace_ = pace;
  target_->expect(pace);
}

void Sink::activate(const std::optional<Control>& /*start*/) {
  if (!is_recovered_) recover();
}

// A program upstream that fails may write nothing at all, even if this sink has no part in the directory.
void Sink::refuse_stream_without_checkpoints() const {
  const std::string& directory = *settings_.checkpoint_directory;
  if (framed_ ? recovery::has_checkpoints(checkpoint_options(settings_))
              : !recovery::Directory::named(directory).participants().empty()) {
    throw Failure{
        fmt::format("{} holds checkpoints, but no checkpointed stream came, so the output is left as it is",
                    printable(directory))};
  }
}

void Sink::recover() {
  target_->recover(saved_ ? &*saved_ : nullptr);
  is_recovered_ = true;
  if (!checkpoints_) return;
  if (target_->delivers_at_commit()) {
    checkpoints_->want_offsets();
    deliver(*checkpoints_->newest_complete());
  } else {
    checkpoints_->forget_delivered();
  }
  if (!saved_) {
    prepare(prepared_, 0);
    checkpoints_->copy_newest_to_earlier();
  }
  checkpoints_->wait_until_saved();
}

void Sink::write(const Event& event) {
  std::string_view object = event.object;
  if (framed_) {
    // A source that reads a pipe says when that turns live, but it can only tell by the events' times.
    if (pace_ == sink::Target::Pace::kUnknown && event.time) expect(sink::Target::Pace::kFinite);
    // Tools trust a stream after `start`, so this is the first to notice what a script has damaged.
    const auto error = options_.is_preview
                           ? std::nullopt
                           : no_properties_.validate_and_scan(object, validated_, json::kDeepestAllowed);
    if (error) throw RecordError{error->message()};
    if (options_.is_preview || validated_.may_have_reserved_key())
      object = restore_reserved_keys(object, restored_);
  }
  if (options_.time_as) object = with_time(object, event.time);
  target_->write(event.with_object(object));
  had_event_ = has_written_since_checkpoint_ = true;
}

// The time goes last, or in the place of a property of that name.
std::string_view Sink::with_time(std::string_view object, std::optional<EventTime> time) {
  const std::string_view old = json::find_member(object, *options_.time_as);
  if (!old.empty() && !time) return object;
  timed_.clear();
  std::string_view rest = "}";
  if (old.empty()) {
    timed_.append(trim(object.substr(0, object.size() - 1)));
    json::append_key(timed_, *options_.time_as);
  } else {
    timed_.append({object.begin(), old.begin()});
    rest = {old.end(), object.end()};
  }
  if (time) {
    timed_.push_back('"');
    times_.append(timed_, *time);
    timed_.push_back('"');
  } else {
    timed_.append("null");
  }
  timed_.append(rest);
  return timed_.view();
}

void Sink::write(const Control& control) {
  if (control.kind == Control::Kind::kIdle && !is_saved_) expect(sink::Target::Pace::kLive);
  if (control.kind == Control::Kind::kCheckpoint && checkpoints_) prepare(control.id, control.lost);
  if (control.kind == Control::Kind::kWatermark) has_times_ = true;
  // Events without times end the idle records, and no watermark takes over from them.
  if (has_times_ && (control.kind == Control::Kind::kWatermark || control.kind == Control::Kind::kIdle))
    target_->advance(control.time);
  if (control.kind == Control::Kind::kEnd) ending_ = control.ending;
  if (ending_ == Ending::kComplete) target_->advance(kEndOfTime);
  if (is_tombstone(control)) write_tombstone(control);
}

// A control record cannot be rejected, and a deletion must not be lost in silence.
void Sink::write_tombstone(const Control& control) {
  const std::string envelope = envelope_of(control);
  const std::string time = json::unquote(json::find_member(envelope, "time"));
  try {
    target_->write_tombstone(
        {.object = "{}", .time = calendar::Rfc3339Reader{}.read(time), .envelope = envelope});
  } catch (const RecordError& error) {
    throw Failure{fmt::format("cannot write a tombstone: {}", error.what())};
  }
  has_written_since_checkpoint_ = true;
}

void Sink::prepare(std::uint64_t id, std::uint64_t lost) {
  if (saved_ && !is_recovered_) recover();
  // A look that is pending is not put off, or a steady flow of checkpoints would keep it from ever being due.
  if (!target_->awaits_commit()) look_due_ = io::now() + kLookEvery;
  // The state stays empty while the output is untouched.
  StateWriter out;
  std::function<void()> make_durable;
  if (is_recovered_) {
    out.flag(had_event_);
    out.number(lost);
    out.flag(has_times_);
    make_durable = target_->prepare(id, out);
  }
  if (target_->awaits_commit() && has_written_since_checkpoint_) checkpoints_->note_held(id);
  checkpoints_->save(id, out.buffer().str(), std::move(make_durable));
  prepared_ = id;
  has_written_since_checkpoint_ = false;
}

void Sink::commit() {
  if (!checkpoints_ || has_failed_to_commit_) return;
  if (const auto complete = checkpoints_->newest_complete(); complete->id > committed_) deliver(*complete);
  if (target_->awaits_commit() && io::now() >= look_due_) watch_other_sinks();
}

void Sink::deliver(const recovery::SinkCheckpoints::Complete& checkpoint) {
  has_failed_to_commit_ = true;  // Unless it returns. A failure is final, and is not reported twice.
  const bool has_offsets = target_->commit(checkpoint.id, checkpoint.offsets);
  has_failed_to_commit_ = false;
  committed_ = checkpoint.id;
  if (target_->delivers_at_commit()) checkpoints_->set_delivered({checkpoint.id, has_offsets});
}

// Without another sink of the pipeline no checkpoint completes, and the output would be held back for ever.
void Sink::watch_other_sinks() {
  const ProcessingTime now = io::now();
  look_due_ = now + kLookEvery;
  checkpoints_->look_again();
  const std::optional<std::string> missing = checkpoints_->find_missing_sink(prepared_);
  if (!missing) return sink_missing_since_.reset();
  if (!sink_missing_since_) sink_missing_since_ = now;
  if (now - *sink_missing_since_ < kPatienceWithOtherSinks) return;
  has_failed_to_commit_ = true;
  throw Failure{fmt::format(
      "results are held back, because no checkpoint is complete without the sink of {}, which is not running",
      printable(*missing))};
}

void Sink::wait_for_last_commit() {
  if (has_written_since_checkpoint_) {
    throw Failure{
        "the stream ended with events that no checkpoint covers, so they are not delivered: every program in "
        "the pipeline must pass control records on in their place. Otherwise give --delivery at-least-once"};
  }
  const ProcessingTime began = io::now();
  while (target_->awaits_commit()) {
    if (io::stop_requested() && io::now() - began > kPatienceWithOtherSinks) {
      throw Failure{
          "another sink has not saved the last checkpoint, so the next run will deliver its results"};
    }
    std::this_thread::sleep_for(kLookEvery);
    checkpoints_->wait_until_saved();
    commit();
  }
}

std::optional<ProcessingTime> Sink::deadline() const {
  return earlier(target_->deadline(), target_->awaits_commit() ? std::optional{look_due_} : std::nullopt);
}

void Sink::flush() {
  if (!is_recovered_) return;
  commit();
  target_->flush();
}

void Sink::close() {
  if (options_.had_event != nullptr) *options_.had_event = had_event_;
  if (!is_recovered_ || has_failed_to_commit_) return;
  if (checkpoints_) checkpoints_->wait_until_saved();
  commit();
  if (ending_ && target_->delivers_at_commit()) wait_for_last_commit();
  target_->close();
  if (checkpoints_ && ending_) checkpoints_->finish(ending_ == Ending::kComplete);
}

}  // namespace ep::run
