// The files that a followed path names, one after another. It notices rotation, and finds every file that has
// unread events, also one that was renamed, copied or compressed while the source was behind or down.
#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "connect/source/input_file.hpp"
#include "connect/source/rotated_files.hpp"

namespace ep::source {

class RotatingLog {
 public:
  // What the logs of a run share. One file must not be read twice, though it passes through several paths.
  struct Registry {
    std::vector<const RotatingLog*> logs;
    DirectoryCache directories;
    std::function<bool()> events_lack_time;
  };

  // "-" is a regular file on stdin. The arguments outlive it.
  RotatingLog(const std::string& path, const std::string& name, const InputFile::Context& context,
              Registry& registry);
  RotatingLog(const RotatingLog&) = delete;
  RotatingLog& operator=(const RotatingLog&) = delete;

  // Opens the file that is there at the start of a first run. What had been rotated before is not read.
  void begin();
  // Returns whether there is something to read. `was_away` if the last call was long ago, so that files may
  // have come and gone unseen. Throws Failure if events are gone.
  bool refresh(bool was_away);
  // Whether the last refresh() found that the log had been rotated or truncated.
  bool was_rotated() const { return was_rotated_; }

  // Those that are open, oldest first.
  const std::vector<std::unique_ptr<Generation>>& generations() const { return generations_; }
  // A generation has ended.
  void remove(std::size_t index);
  Duration written_at() const { return written_at_; }
  bool is_gone() const { return generations_.empty() && !named_; }

  void save(StateWriter& out) const;
  // An empty file that need not exist may have gone without a trace.
  void restore(StateReader& in, bool must_exist);
  // For format 1, which knew of one file and only its hash. `reader` is null if that had not been started.
  void restore_single(Extent extent, std::uint64_t hash, StateReader* reader);

 private:
  bool knows(const FileSample& sample, bool only_same_file) const;
  bool is_read_already(const FileSample& sample, bool may_be_copy) const;
  bool is_rotating_into(const std::string& path, const FileSample& copy) const;
  void remember(const FileIdentity& identity);
  std::unique_ptr<Generation> open(io::File file, std::uint64_t begin = 0) const;
  std::unique_ptr<Generation> open_at(io::File file, const Generation::Position& position,
                                      bool is_closed = false) const;
  std::unique_ptr<Generation> reopen(const Generation::Position& position, bool may_be_log);
  void recover(std::unique_ptr<Generation>& generation, bool was_away);
  bool has_rotated_name() const;
  bool is_open(std::uint64_t inode) const;
  void find_unseen_copies(const FileIdentity& before);
  bool go_on_in(FileSample& copy, std::unique_ptr<Generation>& generation);
  bool go_on_in_rotated_copy(std::unique_ptr<Generation>& generation);
  void look_for_empty_log(std::uint64_t inode);
  void find_new_generations(bool was_away);
  void report_gap(const std::string& rotated);
  bool close_old_generations();
  RotatedFiles rotated_files() const { return {path_, registry_.directories}; }

  const std::string& path_;
  const std::string& name_;
  const InputFile::Context& context_;
  Registry& registry_;

  std::vector<std::unique_ptr<Generation>> generations_;
  std::deque<FileIdentity> past_;    // The newest of the files that are not to be read again.
  std::optional<FileStatus> named_;  // What the path named at the last look.
  Duration written_at_{};            // The next generation is not last written before this.
  // For a generation without a header, when none before it is open any more.
  std::shared_ptr<const formats::TableLayout> last_table_;
  std::optional<FileIdentity> identity_at_checkpoint_;  // Of the last generation, until the first refresh().
  bool was_rotated_ = false;
};

}  // namespace ep::source
