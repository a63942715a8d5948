#include "connect/source/finite_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "connect/io/clock.hpp"
#include "core/base/error.hpp"
#include "core/base/text.hpp"

namespace ep::source {

using formats::Status;

void FiniteFile::measure() {
  open_file();
  if (file_->is_directory())
    throw Failure{fmt::format("cannot read {}: it is a directory", printable(name_))};
  if (!is_pipe_) {
    extent_ = {std::min(file_->position(), file_->size()), file_->size()};
    head_ = hash_head(*file_, extent_);
  }
  close_file();
}

void FiniteFile::begin() {
  if (context_.checkpoints) {
    open_file();
    identity_ = identity();
    close_file();
  }
  split_ = listener().add_split();
}

void FiniteFile::open_file() {
  if (file_) return;
  file_ = io::File::open_input(path_);
  is_pipe_ = !file_->is_regular();
}

// Only what can be opened again is closed.
void FiniteFile::close_file() {
  if (!is_pipe_ && path_ != "-") file_.reset();
}

std::uint64_t FiniteFile::identity() const { return fingerprint(*file_, extent_, 32 * kMiB); }

void FiniteFile::survey(const Surveyor& visit) {
  if (is_pipe_) return;
  open_file();
  {
    formats::FileReader reader{std::make_unique<ExtentBytes>(*file_, extent_), name_, context_.reading};
    visit(reader);
  }
  close_file();
}

void FiniteFile::prescan(EventMaker& maker, const PrescanOptions& options, ThreadPool& pool) {
  if (is_pipe_) return;
  open_file();
  PrescanResult result = source::prescan(*file_, extent_, maker, options, pool);
  close_file();
  plan_ = std::move(result.plan);
  partitions_ = std::move(result.partitions);
  // The part that is missing could have held events of any partition.
  if (result.is_cut || result.is_torn) {
    partitions_.for_each([](Partitions::Partition& partition) { partition.messages_left = 0; });
  }
  if (result.has_reversed_ties) {
    listener().warn(
        fmt::format("warning: {} runs from newest to oldest, but its events of one time count in the order "
                    "of the file; if those are reversed too, turn the rows round with tac",
                    printable(name_)));
  }
  if (result.is_cut && !context_.has_lateness && !plan_.empty()) {
    plan_ = {};
    listener().warn(
        fmt::format("{} breaks off, and the missing events may be of any time, so no watermark is "
                    "written unless you give --lateness",
                    name_));
  }
  follow_plan();
}

void FiniteFile::open() {
  open_file();
  start_reader();
  // A partition that first appears deep in the file holds the watermark back from here on.
  partitions_.for_each([&](Partitions::Partition& partition) {
    if (!partition.split) give_split(partition);
  });
}

void FiniteFile::start_reader() {
  std::unique_ptr<FileBytes> bytes;
  if (is_pipe_) {
    bytes = std::make_unique<PipeBytes>(*file_);
  } else {
    bytes = std::make_unique<ExtentBytes>(*file_, extent_, head_);
  }
  bytes_ = bytes.get();
  reader_ = std::make_unique<formats::FileReader>(std::move(bytes), name_, context_.reading);
}

Status FiniteFile::next(formats::Message& message, SplitId& split) {
  if (exhausted_split_) listener().finish_split(*std::exchange(exhausted_split_, std::nullopt));
  const Status status = reader_->next(message);
  if (caught_up_ && status != Status::kWait) set_caught_up(false);
  if (is_pipe_ && !caught_up_ && status == Status::kWait) note_read_to_end(io::now());
  if (status == Status::kEnd) reach_end();
  if (status != Status::kReady) return status;

  follow_plan();
  ++messages_;
  is_torn_ = message.problem == formats::kCutOff;
  split = split_;
  if (message.partition && context_.has_lateness) {
    Partitions::Partition& partition = partition_of(message);
    split = *partition.split;
    if (partition.messages_left == 1) exhausted_split_ = split;
    if (partition.messages_left > 0) --partition.messages_left;
  }
  if (message.control != nullptr && message.control->kind == Control::Kind::kWatermark) {
    time_ = std::max(time_, message.control->time);
  }
  return status;
}

std::size_t FiniteFile::following_lines(std::span<std::string_view> lines) {
  const std::size_t count =
      reader_->following_lines(lines.first(std::min(lines.size(), plan_.next_position() - messages_)));
  messages_ += count;
  return count;
}

bool FiniteFile::poll() {
  if (!can_read(*file_) && !reader_->has_record_due()) return is_wait_for_rest_over();
  set_caught_up(false);
  return true;
}

void FiniteFile::follow_plan() {
  const std::optional<EventTime> time = plan_.take(messages_);
  if (!time) return;
  time_ = *time;
  // With a lateness, the plan only stands in for the first event of a file that is waiting for its turn.
  if (!context_.has_lateness || !is_open()) listener().promise(split_, time_);
}

void FiniteFile::reach_end() {
  // Such as <(zcat missing.gz): a pipe does not tell whether its writer has failed.
  has_bytes_from_pipe_ = file_->is_pipe() && bytes_->done() > 0;
  const bool is_suspect = context_.has_several && file_->is_pipe() && !has_bytes_from_pipe_;
  if (is_suspect) {
    const std::string what = fmt::format("{} closed without a byte, as if its writer had failed", name_);
    if (context_.follow) throw Failure{what};
    listener().warn(what + ", so time does not move on, and no absence is reported");
  }
  if (is_suspect || is_torn_) {
    for_each_split([&](SplitId split) {
      if (split != split_ || partitions_.empty()) listener().interrupt_split(split);
    });
  }
  finish();
  reader_.reset();
  file_.reset();
  plan_ = {};
}

void FiniteFile::save(StateWriter& out) const {
  for (const std::uint64_t number :
       {extent_.begin, extent_.end, identity_, std::uint64_t{split_}, messages_}) {
    out.number(number);
  }
  out.time(time_);
  plan_.save(out);
  partitions_.save(out);
  out.flag(exhausted_split_.has_value());
  if (exhausted_split_) out.number(*exhausted_split_);
  out.flag(finished_);
  out.flag(is_torn_);
  out.flag(is_open());
  if (is_open()) reader_->save(out);
}

void FiniteFile::restore(StateReader& in) {
  for (std::uint64_t* number : {&extent_.begin, &extent_.end, &identity_}) *number = in.number();
  open_file();
  if (file_->size() != extent_.end || identity() != identity_) fail_as_changed(name_);
  head_ = hash_head(*file_, extent_);
  split_ = in.number();
  messages_ = in.number();
  time_ = in.time();
  plan_.restore(in);
  partitions_.restore(in);
  if (in.flag()) exhausted_split_ = in.number();
  finished_ = in.flag();
  is_torn_ = in.version() > 1 && in.flag();
  if (!in.flag()) return close_file();
  start_reader();
  reader_->restore(in);
}

}  // namespace ep::source
