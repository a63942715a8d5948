// Shares a large file among threads, for an operator without state. Each thread reads a block, and runs its
// own replica of the operator over the ordinary events in it. Whatever else the block holds (the lines cut at
// its edges, control records, anything to be rejected) is left in its place for the run loop. So the output,
// the messages and the line numbers are those of one thread.
#pragma once

#include <condition_variable>
#include <cstdint>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

#include "connect/io/file.hpp"
#include "core/base/buffer.hpp"
#include "core/engine/operator.hpp"
#include "host/run/settings.hpp"

namespace ep::run {

struct ScannedBlock {
  // Bytes of input that were left, and then the result of lines that were done. Both lie in `text`, in turn.
  struct Piece {
    std::size_t left_size = 0;
    std::size_t result_size = 0;
    std::size_t done_size = 0;  // Of those lines in the input.
    std::uint64_t lines = 0;
    std::uint64_t results = 0;
  };

  Buffer text;
  std::vector<Piece> pieces;
};

class ParallelScan {
 public:
  // Null if the rest of `file` is too small to be worth it, or there is only one core.
  static std::unique_ptr<ParallelScan> start(const io::File& file, const Operator& op, const StreamInfo& info,
                                             const Settings& settings);
  ParallelScan(const ParallelScan&) = delete;
  ~ParallelScan();

  // The blocks in order, from the file's position, which is left alone. Works too while it waits. Null when
  // the rest is for the run loop to read. A block dies at the next call.
  const ScannedBlock* next();

 private:
  class Worker;
  struct Slot {
    ScannedBlock block;
    bool ready = false;
  };

  ParallelScan(const io::File& file, std::vector<std::unique_ptr<Worker>> workers);
  void help(Worker& worker);
  bool can_claim() const { return claimed_ < blocks_ && claimed_ < released_ + slots_.size(); }
  void do_next_block(Worker& worker, std::unique_lock<std::mutex>& lock);

  const io::File& file_;
  const std::uint64_t begin_;
  std::vector<std::unique_ptr<Worker>> workers_;  // The first is the caller's.

  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<Slot> slots_;  // A ring.
  std::uint64_t blocks_;
  std::uint64_t claimed_ = 0;
  std::uint64_t handed_out_ = 0;
  std::uint64_t released_ = 0;
  std::vector<std::thread> threads_;
};

}  // namespace ep::run
