#include "connect/source/input_file.hpp"

#include <fmt/format.h>

#include <array>
#include <utility>

#include "connect/formats/decompress.hpp"
#include "core/base/error.hpp"
#include "core/base/text.hpp"

namespace ep::source {

using formats::Status;

void InputFile::measure() {
  open_file();
  if (file_->is_directory())
    throw Failure{fmt::format("cannot read {}: it is a directory", printable(name_))};
  if (!is_pipe_) {
    extent_ = {std::min(file_->position(), file_->size()), file_->size()};
    head_ = hash_head(*file_, extent_);
  }
  close_file();
}

void InputFile::begin() {
  if (context_.checkpoints && !context_.follow) {
    open_file();
    identity_ = identity(extent_);
    close_file();
  }
  lane_ = context_.listener->add_lane();
}

void InputFile::open_file() {
  if (file_) return;
  file_ = io::File::open_input(path_);
  name_ = file_->name();
  is_pipe_ = !file_->is_regular();
  if (is_pipe_) return;
  std::array<char, 4> head{};
  is_compressed_ = !formats::compression_of({head.data(), file_->read_at(0, head)}).empty();
}

// Only what can be opened again.
void InputFile::close_file() {
  if (!is_pipe_ && path_ != "-" && !context_.follow) file_.reset();
}

// A followed file is hashed for every checkpoint, so less of it.
std::uint64_t InputFile::identity(Extent extent) const {
  return fingerprint(*file_, extent, context_.follow ? 256 * kKiB : 32 * kMiB);
}

void InputFile::look_ahead(EventMaker& maker, const LookAhead& wanted) {
  if (is_pipe_) return;
  open_file();
  outlook_ = source::look_ahead(*file_, extent_, maker, wanted);
  close_file();
  if (outlook_.is_cut) allow_for_missing_part();
  advance_forecast();
}

// It could have held events of any time, and of any partition.
void InputFile::allow_for_missing_part() {
  outlook_.partitions.for_each([](Partitions::Partition& partition) { partition.messages_left = 0; });
  if (context_.has_lateness || outlook_.forecast.empty()) return;
  outlook_.forecast = {};
  context_.listener->warn(
      fmt::format("{} breaks off, and the missing events may be of any time, so no watermark is written "
                  "unless you give --lateness",
                  name_));
}

void InputFile::open() {
  open_file();
  start_reader();
  // A partition that first appears deep in the file holds the watermark back from here on.
  outlook_.partitions.for_each([&](Partitions::Partition& partition) {
    if (!partition.lane) give_lane(partition);
    if (context_.follow) partition.messages_left = 0;
  });
}

void InputFile::start_reader() {
  std::unique_ptr<FileBytes> bytes;
  if (is_pipe_) {
    bytes = std::make_unique<PipeBytes>(*file_);
  } else if (context_.follow) {
    bytes = std::make_unique<FollowedBytes>(*file_, path_, extent_.begin);
  } else {
    bytes = std::make_unique<ExtentBytes>(*file_, extent_, head_);
  }
  bytes_ = bytes.get();
  reader_ = std::make_unique<formats::FileReader>(std::move(bytes), name_, context_.reading);
}

Status InputFile::next(formats::Message& message, Lane& lane) {
  if (exhausted_lane_) context_.listener->finish_lane(*std::exchange(exhausted_lane_, std::nullopt));
  const Status status = context_.follow && !is_pipe_ ? next_or_reopen(message) : reader_->next(message);
  if (caught_up_ != (status == Status::kWait)) set_caught_up(!caught_up_);
  if (status == Status::kEnd) finish();
  if (status != Status::kReady) return status;

  advance_forecast();
  ++messages_;
  lane = message.partition && context_.has_lateness ? lane_of(message) : lane_;
  if (message.control != nullptr && message.control->kind == Control::Kind::kWatermark) {
    time_ = std::max(time_, message.control->time);
  }
  return status;
}

// A followed file ends when it is rotated or truncated, and that may well be in the middle of a record.
Status InputFile::next_or_reopen(formats::Message& message) {
  try {
    if (const Status status = reader_->next(message); status != Status::kEnd) return status;
  } catch (const Failure& failure) {
    if (!bytes_->is_superseded()) throw;
    context_.listener->warn(failure.what());
  }
  context_.listener->warn(fmt::format("{} was rotated or truncated; reading it from the start", name_));
  reader_.reset();
  if (path_ != "-") file_.reset();
  extent_ = {};
  open_file();
  start_reader();
  message = {};
  return next_or_reopen(message);
}

void InputFile::advance_forecast() {
  const std::optional<EventTime> time = outlook_.forecast.take(messages_);
  if (!time) return;
  time_ = *time;
  // With a lateness, the forecast only stands in for the first event of a file that is waiting for its turn.
  if (!context_.has_lateness || !is_open()) context_.listener->promise(lane_, time_);
}

Lane InputFile::lane_of(const formats::Message& message) {
  Partitions::Partition& partition = outlook_.partitions.of(message);
  if (!partition.lane) give_lane(partition);
  if (partition.messages_left == 1) exhausted_lane_ = partition.lane;
  if (partition.messages_left > 0) --partition.messages_left;
  return *partition.lane;
}

// Partitions take over from the lane of the file as a whole.
void InputFile::give_lane(Partitions::Partition& partition) {
  partition.lane = context_.listener->add_lane();
  context_.listener->finish_lane(lane_);
}

void InputFile::set_caught_up(bool caught_up) {
  caught_up_ = caught_up;
  context_.listener->set_caught_up(lane_, caught_up);
  outlook_.partitions.for_each([&](const Partitions::Partition& partition) {
    context_.listener->set_caught_up(*partition.lane, caught_up);
  });
}

void InputFile::finish() {
  context_.listener->finish_lane(lane_);
  outlook_.partitions.for_each(
      [&](const Partitions::Partition& partition) { context_.listener->finish_lane(*partition.lane); });
  finished_ = true;
  description_ = reader_->description();
  reader_.reset();
  file_.reset();
  outlook_ = {};
}

void InputFile::save(StateWriter& out) const {
  const Extent known = context_.follow ? Extent{extent_.begin, extent_.begin + bytes_read()} : extent_;
  const std::uint64_t identity = context_.follow ? this->identity(known) : identity_;
  for (const std::uint64_t number : {known.begin, known.end, identity, std::uint64_t{lane_}, messages_}) {
    out.number(number);
  }
  out.time(time_);
  outlook_.forecast.save(out);
  outlook_.partitions.save(out);
  out.flag(exhausted_lane_.has_value());
  if (exhausted_lane_) out.number(*exhausted_lane_);
  out.flag(finished_);
  out.flag(is_open());
  if (is_open()) reader_->save(out);
}

void InputFile::restore(StateReader& in) {
  for (std::uint64_t* number : {&extent_.begin, &extent_.end, &identity_}) *number = in.number();
  open_file();
  const bool size_fits = context_.follow ? file_->size() >= extent_.end : file_->size() == extent_.end;
  if (!size_fits || identity(extent_) != identity_) {
    throw Failure{
        fmt::format("{} has changed since the checkpoint; put the file back, or remove the checkpoint "
                    "directory to start anew",
                    name_)};
  }
  head_ = hash_head(*file_, extent_);
  lane_ = in.number();
  messages_ = in.number();
  time_ = in.time();
  outlook_.forecast.restore(in);
  outlook_.partitions.restore(in);
  if (in.flag()) exhausted_lane_ = in.number();
  finished_ = in.flag();
  if (!in.flag()) return close_file();
  start_reader();
  reader_->restore(in);
}

}  // namespace ep::source
