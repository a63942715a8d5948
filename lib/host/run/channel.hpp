// Carries events from one tool to the next within a process, in blocks, without writing them out as text.
//
// The two tools are still joined by a pipe, which carries `start`, checkpoints and `end`, and one short line
// for each block. So waiting, stopping and failing all work as they do between processes.
#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <memory>
#include <mutex>
#include <vector>

#include "host/run/event_block.hpp"

namespace ep::run {

// No stream has such a line, since it is not JSON.
inline constexpr std::string_view kBlockLine = ".";

// A few blocks that go round between two threads.
class Channel {
 public:
  explicit Channel(std::size_t block_bytes);

  std::size_t block_bytes() const { return block_bytes_; }

  // For the writer. Waits for an empty block. Throws io::StdoutClosed once the reader has gone.
  std::unique_ptr<EventBlock> take_empty();
  void send(std::unique_ptr<EventBlock> block);

  // For the reader, once for each line that announces a block.
  std::unique_ptr<EventBlock> receive();
  void give_back(std::unique_ptr<EventBlock> block);
  void close();

  // The reader tells the writers before it that each property which it reads has been in some event.
  void note_all_properties_met() { has_met_all_properties_ = true; }
  bool has_met_all_properties() const { return has_met_all_properties_; }

 private:
  const std::size_t block_bytes_;
  std::mutex mutex_;
  std::condition_variable has_empty_;
  std::deque<std::unique_ptr<EventBlock>> sent_;
  std::vector<std::unique_ptr<EventBlock>> empty_;
  bool is_closed_ = false;
  std::atomic<bool> has_met_all_properties_ = false;
};

}  // namespace ep::run
