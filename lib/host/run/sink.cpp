#include "host/run/sink.hpp"

#include <fmt/format.h>

#include "core/base/text.hpp"
#include "core/json/text.hpp"
#include "core/json/walk.hpp"
#include "core/stream/reserved.hpp"
#include "host/run/checkpointing.hpp"

namespace ep::run {

void Sink::begin(const std::optional<Control>& start) {
  framed_ = start.has_value();
  if (start && !start->live) target_->expect_replay();
  if (!start || !start->lineage || !options_.checkpoints) {
    open_without_checkpoints();
    return;
  }
  checkpoints_.emplace(required_checkpoint_directory(settings_), settings_.command, *start->lineage);
  if (const std::optional<recovery::Checkpoint>& resumed = checkpoints_->resumed()) {
    StateReader saved = resumed->reader();
    had_event_ = saved.flag();
    target_->open(&saved);
  } else {
    target_->open(nullptr);
    commit(0);
  }
}

void Sink::open_without_checkpoints() {
  const std::optional<std::string>& directory = settings_.checkpoint_directory;
  if (directory && !is_stdout()) {
    // A tool upstream that refuses the directory writes nothing at all, even if this sink has no part in it.
    const recovery::Directory shared{*directory};
    if (framed_ ? recovery::has_checkpoints(shared, settings_.command) : !shared.members().empty()) {
      throw Failure{
          fmt::format("{} holds checkpoints, but no checkpointed stream came, so the output is left as it is",
                      printable(*directory))};
    }
  }
  target_->open(nullptr);
}

void Sink::write(const Event& event) {
  std::string_view object = framed_ ? restore_reserved_keys(event.object, restored_) : event.object;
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
  if (control.kind == Control::Kind::kCheckpoint && checkpoints_) commit(control.id);
}

void Sink::commit(std::uint64_t id) {
  StateWriter out;
  out.flag(had_event_);
  target_->commit(out);
  checkpoints_->save(id, out.bytes());
}

void Sink::close() {
  if (options_.had_event != nullptr) *options_.had_event = had_event_;
  target_->close();
}

}  // namespace ep::run
