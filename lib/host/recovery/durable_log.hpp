// A participant's change log, as numbered files. A checkpoint records which segments, and how much of each,
// belong to it.
#pragma once

#include <functional>
#include <memory>
#include <string_view>
#include <vector>

#include "core/state/change_log.hpp"
#include "host/recovery/folder.hpp"

namespace ep::recovery {

class DurableLog final : public ChangeLog {
 public:
  explicit DurableLog(Folder folder) : folder_(std::move(folder)) {}

  // Writes at once, but does not wait for the disk.
  void append(std::string_view chunk) override;
  void start_segment() override;
  // Their files go once a checkpoint without them is complete.
  void drop_earlier_segments() override;
  // A chunk dies when `visit` returns. Throws Failure if a file is damaged.
  void replay(const std::function<void(std::string_view)>& visit) override;

 private:
  friend class Participant;

  // Throws Failure if one of a checkpoint's segments is missing or too short.
  void verify(const std::vector<Segment>& segments) const;
  // Goes on from a checkpoint, and cuts off what was appended after it.
  void resume(std::vector<Segment> segments);
  // Returns a task, for any thread, that makes all that has been appended durable.
  std::function<void()> take_sync_task();

  Folder folder_;
  std::vector<Segment> segments_;
  std::shared_ptr<io::File> newest_;
  std::vector<std::shared_ptr<io::File>> unsynced_;
  bool has_new_file_ = false;
};

}  // namespace ep::recovery
