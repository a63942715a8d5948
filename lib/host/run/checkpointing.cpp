#include "host/run/checkpointing.hpp"

#include <algorithm>

#include "host/recovery/names.hpp"

namespace ep::run {

// A tool without state takes part only to have its side files synced in the background. It is no link in the
// chain of names, so it may change between runs.
void Checkpointing::join(std::optional<Control>& start) {
  if (!start || !start->origin) return;
  CheckpointOrigin& origin = *start->origin;
  id_ = origin.resumed_from;
  is_incremental_ = origin.is_incremental;
  is_first_run_ = id_ == 0;
  keeps_lost_ = is_resumed(start);
  if (stage_.has_state() || !origin.has_group)
    origin.fingerprint = recovery::participant_name(options_.command, origin.fingerprint);
  if (stage_.has_state()) {
    resumed_ = participant_.emplace(options_, origin).resume(id_);
    origin = participant_->origin();
  } else if (runtime_.ends_pipeline()) {
    options_.side_files.clear();  // The sink syncs them.
  } else if (!options_.side_files.empty() && (options_.directory || origin.is_automatic)) {
    options_.command += " writing";
    for (const std::string& path : options_.side_files) options_.command += ' ' + path;
    options_.spellings.clear();
    participant_.emplace(options_, origin).begin_without_state(id_);
    origin.participants = participant_->origin().participants;
  }
}

Ending Checkpointing::on_input_end(Ending ending) {
  is_input_complete_ &= ending == Ending::kComplete;
  return carries_over() ? std::max(ending, Ending::kStopped) : ending;
}

Ending Checkpointing::finish(Ending ending) {
  const bool is_whole = ending == Ending::kComplete && is_input_complete_;
  const Ending stage_ending = stage_.finish(ending, saves_state());
  if (!is_whole || !carries_over() || stage_.is_paused()) return stage_ending;
  if (is_first_run_) runtime_.warn("what is still pending here waits for the next run with this --group");
  return Ending::kComplete;
}

void Checkpointing::restore(const StreamInfo& info) {
  if (!resumed_) return;
  StateReader in = resumed_->reader();
  const std::uint64_t lost = in.number();
  if (keeps_lost_) runtime_.restore_lost(lost);
  if (in.at_end()) return resumed_.reset();  // The operator had finished with an incremental run.
  StateWriter migrated;
  if (in.version() == 1 && migrate_) {
    const bool has_finished = in.flag();
    migrated.flag(has_finished);
    if (!has_finished) migrate_(in, info, migrated, participant_->log());
    if (!in.at_end()) StateReader::fail();
    in = StateReader{migrated.bytes()};
  }
  stage_.restore(in, participant_->log());
  resumed_.reset();
}

void Checkpointing::pass(std::uint64_t id, std::uint64_t lost) {
  id_ = id;
  lost_upstream_ = lost;
  pass_on(/*last=*/false);
}

void Checkpointing::pass_last() {
  if (!participant_) return;
  has_finished_ = is_input_complete_ && !carries_over();
  ++id_;
  pass_on(/*last=*/true);
}

void Checkpointing::pass_on(bool last) {
  runtime_.flush_for_checkpoint();
  const std::uint64_t lost = lost_upstream_ + runtime_.lost();
  StateWriter out;
  if (saves_state()) {
    out.number(lost);
    ChangeLog& log = participant_->log();
    if (is_incremental_ && has_finished_) {
      log.start_segment();
      log.drop_earlier_segments();
    } else {
      stage_.save(out, log);
    }
  }
  if (participant_) {
    participant_->save({.id = id_, .last = last, .state = out.buffer().str()});
  } else {
    for (const std::string& path : options_.side_files) io::sync_file(path);
  }
  runtime_.control({.kind = Control::Kind::kCheckpoint, .id = id_, .lost = saves_state() ? 0 : lost});
}

}  // namespace ep::run
