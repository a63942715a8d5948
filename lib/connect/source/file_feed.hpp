// Files and pipes as a feed. Decides what is looked ahead in, and whose turn it is.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "connect/source/feed.hpp"
#include "connect/source/input_file.hpp"

namespace ep::source {

struct FileOptions {
  std::vector<std::string> paths;  // At least one. "-" is stdin.
  std::string_view format;         // As in formats::ReadOptions. It outlives the feed.
  bool follow = false;
  bool checkpoints = false;
  bool look_ahead = true;
};

class FileFeed final : public Feed {
 public:
  // `maker` is the one that the messages go to. It and `options` outlive the feed.
  FileFeed(const FileOptions& files, const Options& options, EventMaker& maker);

  bool is_endless() const override { return context_.follow; }
  bool is_rereadable() const override { return !has_pipe_; }

  void measure() override;
  void open(FeedListener& listener, StateReader* position) override;
  Result next(formats::Message& message, Lane& lane) override;
  std::span<const int> descriptors() const override { return descriptors_; }
  std::optional<ProcessingTime> deadline() const override;
  void save(StateWriter& position) const override;
  bool drain() override;

  std::string description() const override;
  std::optional<Progress> progress() const override;

 private:
  void look_ahead();
  void restore(StateReader& position);
  void line_up();
  bool takes_turns() const { return has_pipe_ || context_.follow; }
  void choose_next();
  void choose_furthest_behind();
  bool stays_with_current();
  formats::Status read(formats::Message& message, Lane& lane);
  void retire_current();
  void announce(const InputFile& file);
  Result nothing_yet();

  const Options& options_;
  EventMaker& maker_;
  InputFile::Context context_;
  bool has_pipe_ = false;
  bool may_look_ahead_;

  std::vector<InputFile> files_;
  // Indexes of files: those not opened yet, with the next at the back, and those being read, in order.
  std::vector<std::size_t> waiting_;
  std::vector<std::size_t> reading_;
  std::size_t current_ = 0;
  std::uint64_t left_in_turn_ = 0;
  std::optional<std::size_t> last_read_;

  std::vector<int> descriptors_;
  // Until a pipe of a replay has tried our patience, pipes are read one after another.
  bool is_patient_ = false;
  std::optional<ProcessingTime> patient_until_;
  bool draining_ = false;

  std::optional<std::string> failure_;
  std::vector<bool> announced_;
  std::set<std::string> announced_formats_;
  std::optional<std::uint64_t> looked_ahead_;  // Bytes, while it is looking.
};

}  // namespace ep::source
