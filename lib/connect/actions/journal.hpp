// The events that were delivered after the newest complete checkpoint, which a restart need not repeat.
//
// A barrier waits in line behind the events, and a slow receiver can keep it away for hours. The journal is
// not synced, since the loss of an entry costs only a repeat.
#pragma once

#include <cstdint>
#include <deque>
#include <set>
#include <string>

#include "connect/io/file.hpp"

namespace ep::actions {

class Journal {
 public:
  // The stream goes on from checkpoint `barrier`. The file may have what earlier runs delivered.
  Journal(const std::string& path, std::uint64_t barrier);

  bool has(const std::string& key) const { return earlier_.contains(key); }
  // Call it also for an event that it has.
  void add(const std::string& key);
  void on_barrier(std::uint64_t barrier);
  // No restart will go back beyond this checkpoint.
  void forget_before(std::uint64_t barrier);

 private:
  struct Entry {
    std::uint64_t barrier;  // The last one before its event.
    std::string key;
  };

  void rewrite();

  io::File file_;
  std::uint64_t barrier_;
  std::deque<Entry> entries_;
  std::set<std::string> earlier_;  // Those of earlier runs that this one has yet to meet.
  std::size_t new_in_a_row_ = 0;
};

}  // namespace ep::actions
