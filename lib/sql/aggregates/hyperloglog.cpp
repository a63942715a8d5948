#include "sql/aggregates/hyperloglog.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>

namespace ep::aggregates {
namespace {

// Ertl's correction for the share of registers that are empty, which is less than 1.
double sigma(double share) {
  double sum = share;
  for (double weight = 1;; weight *= 2) {
    share *= share;
    const double next = sum + (share * weight);
    if (next == sum) return sum;
    sum = next;
  }
}

}  // namespace

HyperLogLog::Coupon HyperLogLog::coupon_of(std::uint64_t hash) {
  const auto rank = static_cast<Coupon>(std::min(std::countl_zero(hash), kRanks - 1));
  return rank << kIndexBits | static_cast<Coupon>(hash % kRegisters);
}

void HyperLogLog::set(Coupon coupon, bool present) {
  const std::uint32_t bit = 1U << ((coupon >> kIndexBits) % kRanks);
  std::uint32_t& ranks = ranks_at(coupon % kRegisters);
  assign(ranks, present ? ranks | bit : ranks & ~bit);
}

void HyperLogLog::assign(std::uint32_t& ranks, std::uint32_t changed) {
  --histogram_[std::bit_width(ranks)];
  ++histogram_[std::bit_width(changed)];
  ranks = changed;
}

std::uint32_t& HyperLogLog::ranks_at(std::uint32_t index) {
  if (sparse_.size() == kMostSparse) {
    dense_.resize(kRegisters);
    for (const Register& used : sparse_) dense_[used.index] = used.ranks;
    sparse_ = std::vector<Register>{};
  }
  if (!dense_.empty()) return dense_[index];
  const auto found = std::ranges::lower_bound(sparse_, index, {}, &Register::index);
  return (found != sparse_.end() && found->index == index ? found : sparse_.insert(found, {index, 0}))->ranks;
}

// Ertl's correction for full registers is left out: it would begin to matter at 10^13 values.
std::int64_t HyperLogLog::estimate() const {
  if (histogram_[0] == kRegisters) return 0;
  constexpr double kCount = kRegisters;
  double denominator = 0;
  for (int rank = kRanks; rank > 0; --rank) denominator = (denominator + histogram_[rank]) / 2;
  denominator += kCount * sigma(histogram_[0] / kCount);
  return std::llround(kCount * kCount / (2 * std::numbers::ln2) / denominator);
}

void HyperLogLog::save(StateWriter& out) const {
  out.number(kRegisters - histogram_[0]);
  const auto save_if_set = [&](Register one) {
    if (one.ranks == 0) return;
    out.number(one.index);
    out.number(one.ranks);
  };
  for (const Register& used : sparse_) save_if_set(used);
  for (std::uint32_t index = 0; index < dense_.size(); ++index) save_if_set({index, dense_[index]});
}

void HyperLogLog::restore(StateReader& in) {
  for (std::size_t count = in.count(); count > 0; --count) {
    std::uint32_t& ranks = ranks_at(static_cast<std::uint32_t>(in.index(kRegisters)));
    assign(ranks, static_cast<std::uint32_t>(in.number()));
  }
}

}  // namespace ep::aggregates
