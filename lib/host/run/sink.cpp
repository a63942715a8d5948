#include "host/run/sink.hpp"

#include <fmt/format.h>

#include "core/base/text.hpp"
#include "core/json/text.hpp"
#include "core/json/walk.hpp"
#include "core/stream/reserved.hpp"
#include "host/run/output_guard.hpp"

namespace ep::run {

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
    if (options_.is_preview) options.command = options.spelled_command = "ep-sink";
    options.command += options_.identity;
    options.spelled_command += options_.identity;
    committed_ = start->origin->resumed_from;
    if (const auto& resumed = checkpoints_.emplace(options, *start->origin).resumed()) {
      saved_ = resumed->reader();
      had_event_ = saved_->flag();
      if (saved_->version() > 1) lost_before_ = saved_->number();
    }
    target_->use_log(checkpoints_->log());
  } else if (settings_.checkpoint_directory && !is_stdout()) {
    refuse_stream_without_checkpoints();
  }
  if (!target_->is_file()) recover();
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
  if (!checkpoints_ || saved_) return;
  prepare(committed_, 0);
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
  had_event_ = true;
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
  if (control.kind == Control::Kind::kEnd) is_complete_ = control.ending == Ending::kComplete;
}

void Sink::prepare(std::uint64_t id, std::uint64_t lost) {
  StateWriter out;
  out.flag(had_event_);
  out.number(lost);
  std::function<void()> make_durable = target_->prepare(id, out);
  checkpoints_->save(id, out.buffer().str(), std::move(make_durable));
}

void Sink::commit() {
  if (!checkpoints_ || checkpoints_->newest_complete() <= committed_) return;
  committed_ = checkpoints_->newest_complete();
  target_->commit(committed_);
}

void Sink::flush() {
  if (!is_recovered_) return;
  commit();
  target_->flush();
}

void Sink::close() {
  if (options_.had_event != nullptr) *options_.had_event = had_event_;
  if (!is_recovered_) return;
  if (checkpoints_) checkpoints_->wait_until_saved();
  commit();
  target_->close();
  if (checkpoints_ && is_complete_) checkpoints_->finish();
}

}  // namespace ep::run
