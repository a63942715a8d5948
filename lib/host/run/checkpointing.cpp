#include "host/run/checkpointing.hpp"

namespace ep::run {

void Checkpointing::join(std::optional<Control>& start) {
  if (!start || !start->lineage || !op_.has_state()) return;
  id_ = start->lineage->resumed_from;
  member_.emplace(required_checkpoint_directory(settings_), settings_.command, *start->lineage);
  resumed_ = member_->resume(id_);
  start->lineage = member_->lineage();
}

void Checkpointing::restore() {
  if (!resumed_) return;
  StateReader in = resumed_->reader();
  const std::uint64_t lost = in.number();
  runtime_.add_lost(lost);
  runtime_.explain_lost(lost, "before the checkpoint");
  finished_ = in.flag();
  if (!finished_) op_.restore(in);
  if (!in.at_end()) StateReader::fail();
  resumed_.reset();
}

void Checkpointing::pass(std::uint64_t id) {
  id_ = id;
  if (member_) save(/*last=*/false);
  runtime_.control({.kind = Control::Kind::kCheckpoint, .id = id_});
}

void Checkpointing::pass_last(Ending ending) {
  if (!member_) return;
  finished_ |= ending == Ending::kComplete;
  ++id_;
  save(/*last=*/true);
  runtime_.control({.kind = Control::Kind::kCheckpoint, .id = id_});
}

void Checkpointing::save(bool last) {
  StateWriter out;
  out.number(runtime_.lost());
  out.flag(finished_);
  if (!finished_) op_.save(out);
  member_->save(id_, out.bytes(), last);
}

const std::string& required_checkpoint_directory(const Settings& settings) {
  if (!settings.checkpoint_directory) {
    throw UsageError{
        "the stream is checkpointed, so this tool needs the directory too: "
        "give it --checkpoint DIR, or export EP_CHECKPOINT=DIR"};
  }
  return *settings.checkpoint_directory;
}

}  // namespace ep::run
