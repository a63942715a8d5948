// Files and pipes as a feed.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "connect/source/file_scheduler.hpp"
#include "connect/source/followed_file.hpp"

namespace ep::source {

struct FileOptions {
  std::vector<std::string> arguments;  // Files and directories, at least one. "-" is stdin.
  bool follow = false;
  bool from_end = false;
  std::optional<std::string> checkpoint_directory;
  bool prescan = true;
};

class FileFeed final : public Feed {
 public:
  // `maker` is the one that the messages go to. It and `options` outlive the feed. Lists the directories, and
  // throws Failure if it cannot.
  FileFeed(FileOptions files, const Options& options, EventMaker& maker);

  std::vector<std::string> paths() const;

  bool is_endless() const override { return context_.follow; }
  bool is_rereadable() const override { return !has_pipe_; }
  bool reads_without_maker() const override { return !context_.follow; }

  void measure() override;
  void open(FeedListener& listener, StateReader* position) override;
  Result next(formats::Message& message, SplitId& split) override;
  std::size_t following_lines(std::span<std::string_view> lines) override;
  std::span<const int> descriptors() const override { return descriptors_; }
  std::optional<ProcessingTime> deadline() const override;
  void save(StateWriter& position) const override;
  bool drain() override;

  std::string name_of(SplitId split) const override;
  std::string why_behind(SplitId split) const override;
  std::string description() const override;
  bool has_bytes_from_pipe() const override;
  std::optional<Progress> progress() const override;

 private:
  std::vector<std::string> list_paths() const;
  void add_file(const std::string& path);
  void begin();
  void prescan();
  void restore(StateReader& position);
  void start();
  void find_new_files();

  bool begin_turn();
  void poll_sleeping();
  formats::Status read(formats::Message& message, SplitId& split);
  void announce(const InputFile& file);
  bool waits_for_current();
  Result nothing_yet();

  FileOptions wanted_;
  const Options& options_;
  EventMaker& maker_;
  InputFile::Context context_;
  std::optional<FollowedFile::Shared> followed_;
  bool has_pipe_ = false;
  bool has_directory_ = false;

  FileScheduler::Files files_;
  FileScheduler scheduler_{files_};
  std::size_t current_ = 0;
  std::uint64_t left_in_turn_ = 0;
  bool is_in_turn_ = false;  // The current file has been taken from the scheduler.
  std::optional<std::size_t> last_read_;

  std::vector<int> descriptors_;
  ProcessingTime poll_due_;
  ProcessingTime listing_due_;
  // The pipes of a replay are read one after another, until one keeps us waiting past this deadline.
  bool reads_pipes_in_order_ = false;
  std::optional<ProcessingTime> pipe_deadline_;
  bool draining_ = false;

  std::optional<std::string> failure_;
  std::vector<bool> announced_;
  std::set<std::string> announced_formats_;
  std::optional<std::uint64_t> prescanned_;  // Bytes, during the prescan.
};

}  // namespace ep::source
