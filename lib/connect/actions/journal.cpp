#include "connect/actions/journal.hpp"

#include <fmt/format.h>

#include <sstream>

namespace ep::actions {
namespace {

std::string line_of(std::uint64_t barrier, const std::string& key) {
  return fmt::format("{} {}\n", barrier, key);
}

}  // namespace

Journal::Journal(const std::string& path, std::uint64_t barrier)
    : file_(io::File::open_private(path)), barrier_(barrier) {
  std::string text(file_.size(), '\0');
  file_.read_at(0, text);
  std::istringstream lines{text};
  for (Entry entry{}; lines >> entry.barrier >> entry.key;) {
    if (entry.barrier >= barrier) earlier_.insert(entry.key);
  }
  rewrite();
}

void Journal::add(const std::string& key) {
  // A live pipeline need not give the same results again, so some may never come.
  constexpr std::size_t kPastTheReplay = 4096;
  entries_.push_back({barrier_, key});
  file_.write(line_of(barrier_, key));
  if (earlier_.erase(key) > 0) new_in_a_row_ = 0;
  if (++new_in_a_row_ == kPastTheReplay) earlier_.clear();
}

// Those that are yet to come will lie behind this barrier, also if its checkpoint is the last to complete.
void Journal::on_barrier(std::uint64_t barrier) {
  barrier_ = barrier;
  if (!earlier_.empty()) rewrite();
}

void Journal::forget_before(std::uint64_t barrier) {
  const std::size_t forgotten =
      std::erase_if(entries_, [&](const Entry& entry) { return entry.barrier < barrier; });
  if (forgotten > 0) rewrite();
}

void Journal::rewrite() {
  std::string text;
  for (const auto& [barrier, key] : entries_) text += line_of(barrier, key);
  for (const std::string& key : earlier_) text += line_of(barrier_, key);
  file_.truncate(0);
  file_.write(text);
}

}  // namespace ep::actions
