#include "host/run/checkpointing.hpp"

namespace ep::run {

// A tool without state takes part only to have its side files synced in the background. It is no link in the
// chain of names, so it may change between runs.
void Checkpointing::join(std::optional<Control>& start) {
  if (!start || !start->origin) return;
  CheckpointOrigin& origin = *start->origin;
  id_ = origin.resumed_from;
  if (op_.has_state()) {
    resumed_ = participant_.emplace(options_, origin).resume(id_);
    origin = participant_->origin();
  } else if (runtime_.ends_pipeline()) {
    options_.side_files.clear();  // The sink syncs them.
  } else if (!options_.side_files.empty() && (options_.directory || origin.is_automatic)) {
    options_.command += " writing";
    for (const std::string& path : options_.side_files) options_.command += ' ' + path;
    options_.spelled_command = options_.command;
    participant_.emplace(options_, origin).begin_without_state(id_);
    origin.participants = participant_->origin().participants;
  }
}

void Checkpointing::restore(const StreamInfo& info) {
  if (!resumed_) return;
  StateReader in = resumed_->reader();
  runtime_.restore_lost(in.number());
  finished_ = in.flag();
  if (!finished_) restore_operator(in, info);
  if (!in.at_end()) StateReader::fail();
  resumed_.reset();
}

void Checkpointing::restore_operator(StateReader& in, const StreamInfo& info) {
  ChangeLog& log = participant_->log();
  if (in.version() == 1 && migrate_) {
    StateWriter state;
    migrate_(in, info, state, log);
    StateReader migrated{state.bytes()};
    op_.restore(migrated);
  } else {
    op_.restore(in);
  }
  op_.restore_changes(log);
}

void Checkpointing::save_operator(StateWriter& out) {
  ChangeLog& log = participant_->log();
  if (finished_) {
    log.start_segment();
    log.drop_earlier_segments();
  } else {
    op_.save_changes(log);
    op_.save(out);
  }
}

void Checkpointing::pass(std::uint64_t id, std::uint64_t lost) {
  id_ = id;
  lost_upstream_ = lost;
  pass_on(/*last=*/false);
}

void Checkpointing::pass_last(Ending ending) {
  if (!participant_) return;
  finished_ |= saves_state() && ending == Ending::kComplete;
  ++id_;
  pass_on(/*last=*/true);
}

void Checkpointing::pass_on(bool last) {
  runtime_.flush_for_checkpoint();
  const std::uint64_t lost = lost_upstream_ + runtime_.lost();
  StateWriter out;
  if (saves_state()) {
    out.number(lost);
    out.flag(finished_);
    save_operator(out);
  }
  if (participant_) {
    participant_->save({.id = id_, .last = last, .state = out.buffer().str()});
  } else {
    for (const std::string& path : options_.side_files) io::sync_file(path);
  }
  runtime_.control({.kind = Control::Kind::kCheckpoint, .id = id_, .lost = saves_state() ? 0 : lost});
}

}  // namespace ep::run
