#include "sql/aggregates/sorted_numbers.hpp"

#include <algorithm>

namespace ep::aggregates {

std::size_t SortedNumbers::block_for(double number) const {
  return static_cast<std::size_t>(std::ranges::lower_bound(bounds_, number) - bounds_.begin());
}

void SortedNumbers::insert(double number) {
  if (blocks_.empty()) blocks_.emplace_back();
  const std::size_t block = block_for(number);
  std::vector<double>& numbers = blocks_[block];
  numbers.insert(std::ranges::upper_bound(numbers, number), number);
  ++size_;
  if (block < cursor_) ++before_cursor_;
  if (numbers.size() >= kBlockSize) split(block);
}

void SortedNumbers::erase(double number) {
  // Copies of a number may fill several blocks, and may be gone from the first of those.
  for (std::size_t block = block_for(number); block < blocks_.size(); ++block) {
    std::vector<double>& numbers = blocks_[block];
    const auto found = std::ranges::lower_bound(numbers, number);
    if (found == numbers.end()) continue;
    if (*found != number) return;
    numbers.erase(found);
    --size_;
    if (block < cursor_) --before_cursor_;
    if (numbers.size() < kBlockSize / 4 && blocks_.size() > 1) {
      merge_with_next(std::min(block, blocks_.size() - 2));
    }
    return;
  }
}

double SortedNumbers::at(std::size_t rank) {
  while (rank < before_cursor_) before_cursor_ -= blocks_[--cursor_].size();
  while (rank >= before_cursor_ + blocks_[cursor_].size()) before_cursor_ += blocks_[cursor_++].size();
  return blocks_[cursor_][rank - before_cursor_];
}

void SortedNumbers::split(std::size_t block) {
  const auto position = static_cast<std::ptrdiff_t>(block);
  std::vector<double>& lower = blocks_[block];
  std::vector<double> upper(lower.begin() + (std::ssize(lower) / 2), lower.end());
  lower.resize(lower.size() / 2);
  bounds_.insert(bounds_.begin() + position, lower.back());
  blocks_.insert(blocks_.begin() + position + 1, std::move(upper));
  if (block < cursor_) ++cursor_;
}

void SortedNumbers::merge_with_next(std::size_t block) {
  const auto position = static_cast<std::ptrdiff_t>(block);
  std::vector<double>& numbers = blocks_[block];
  if (cursor_ == block + 1) before_cursor_ -= numbers.size();
  if (block < cursor_) --cursor_;
  numbers.insert(numbers.end(), blocks_[block + 1].begin(), blocks_[block + 1].end());
  bounds_.erase(bounds_.begin() + position);
  blocks_.erase(blocks_.begin() + position + 1);
  if (blocks_[block].size() >= kBlockSize) split(block);
}

}  // namespace ep::aggregates
