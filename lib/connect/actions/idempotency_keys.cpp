#include "connect/actions/idempotency_keys.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/base/hash.hpp"

namespace ep::actions {

std::string IdempotencyKeys::next(const Event& event) {
  StateWriter identity;
  identity.optional_time(event.time);
  identity.text(event.stream);
  identity.text(event.object);
  const std::uint64_t content = hash_bytes(identity.bytes());
  identity.number(event.time ? count_equal(content) : ++untimed_);
  return fmt::format("{:016x}{:016x}", content, hash_bytes(identity.bytes()));
}

std::uint64_t IdempotencyKeys::count_equal(std::uint64_t hash) {
  constexpr std::size_t kMostRemembered = 4096;
  const auto before = std::ranges::find(recent_, hash, &Seen::hash);
  recent_.push_front({hash, before == recent_.end() ? 1 : before->count + 1});
  if (recent_.size() > kMostRemembered) recent_.pop_back();
  return recent_.front().count;
}

void IdempotencyKeys::save(StateWriter& out) const {
  out.number(untimed_);
  out.number(recent_.size());
  for (const auto& [hash, count] : recent_) {
    out.number(hash);
    out.number(count);
  }
}

void IdempotencyKeys::restore(StateReader& in) {
  untimed_ = in.number();
  recent_.resize(in.count());
  for (Seen& seen : recent_) seen = {.hash = in.number(), .count = in.number()};
}

}  // namespace ep::actions
