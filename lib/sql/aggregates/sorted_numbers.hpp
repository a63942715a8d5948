// A multiset of numbers that finds one by its rank. It is a list of short sorted blocks, with a cursor that
// stays at the last rank asked for, since a percentile moves by at most one place for each change.
#pragma once

#include <cstddef>
#include <vector>

namespace ep::aggregates {

class SortedNumbers {
 public:
  std::size_t size() const { return size_; }

  void insert(double number);
  // Takes out one copy, if there is any.
  void erase(double number);
  // `rank` counts from 0, and is less than size().
  double at(std::size_t rank);

  const std::vector<std::vector<double>>& blocks() const { return blocks_; }

 private:
  static constexpr std::size_t kBlockSize = 256;

  std::size_t block_for(double number) const;
  void split(std::size_t block);
  void merge_with_next(std::size_t block);

  std::vector<std::vector<double>> blocks_;
  // One fewer than the blocks. Bound i is at least every number of block i, and at most any of the next.
  std::vector<double> bounds_;
  std::size_t size_ = 0;
  std::size_t cursor_ = 0;
  std::size_t before_cursor_ = 0;  // How many numbers the earlier blocks hold.
};

}  // namespace ep::aggregates
