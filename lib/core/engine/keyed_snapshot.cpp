#include "core/engine/keyed_snapshot.hpp"

#include "core/base/size.hpp"
#include "core/state/memory_account.hpp"

namespace ep {
namespace {

enum class Change : std::uint8_t { kKey, kKeyWithTimer, kErasure, kArrival, kClearedGroup };

void replay_change(StateReader& in, const ChangeVisitor& visitor) {
  const Change change = in.choice(Change::kClearedGroup);
  if (change == Change::kClearedGroup) return visitor.clear_group(in.index(kKeyGroups));
  const HashedKey key{in.text()};
  if (change == Change::kErasure) return visitor.erase_key(key);
  const std::optional<Rank> rank = change == Change::kKey ? std::nullopt : std::optional{Rank::restore(in)};
  if (change == Change::kArrival) return visitor.put_arrival(key, *rank, in.text());
  StateReader state{in.text()};
  visitor.put_key(key, rank, state);
  if (!state.at_end()) StateReader::fail();
}

}  // namespace

KeyedProgress::KeyedProgress(const StreamInfo& info) : gate(info) {
  for (std::uint64_t input = 0; input < gate.size(); ++input) sequences.push_back(input << kArrivalBits);
}

void KeyedProgress::save(StateWriter& out) const {
  gate.save(out);
  out.flag(order.has_value());
  if (order) out.choice(*order);
  for (const EventTime time : {clock, newest, written}) out.time(time);
  for (const std::uint64_t sequence : sequences) out.number(sequence);
  Rank previous;
  for (const Rank& rank : handled_until) {
    out.flag(rank != previous);
    if (rank != previous) rank.save(out);
    previous = rank;
  }
  out.number(compacted_groups);
  out.number(segment_bytes);
}

void KeyedProgress::restore(StateReader& in) {
  gate.restore(in);
  if (in.flag()) order = in.choice(Needs::Order::kWallClock);
  for (EventTime* time : {&clock, &newest, &written}) *time = in.time();
  for (std::uint64_t& sequence : sequences) sequence = in.number();
  Rank previous;
  for (Rank& rank : handled_until) rank = previous = in.flag() ? Rank::restore(in) : previous;
  compacted_groups = in.index(kKeyGroups + 1);
  segment_bytes = in.number();
}

void ChangeWriter::put_saved_key(std::string_view key, std::optional<Rank> timer, std::string_view state) {
  chunk_.choice(timer ? Change::kKeyWithTimer : Change::kKey);
  chunk_.text(key);
  if (timer) timer->save(chunk_);
  chunk_.text(state);
  flush_if_full();
}

void ChangeWriter::erase_key(std::string_view key) {
  chunk_.choice(Change::kErasure);
  chunk_.text(key);
  flush_if_full();
}

void ChangeWriter::put_arrival(std::string_view key, Rank rank, std::string_view payload) {
  chunk_.choice(Change::kArrival);
  chunk_.text(key);
  rank.save(chunk_);
  chunk_.text(payload);
  flush_if_full();
}

void ChangeWriter::clear_group(std::size_t group) {
  chunk_.choice(Change::kClearedGroup);
  chunk_.number(group);
}

void ChangeWriter::flush_if_full() {
  if (chunk_.bytes().size() >= 256 * kKiB) flush();
}

void ChangeWriter::flush() {
  if (chunk_.bytes().empty()) return;
  const MemoryAccount::Scope uncharged{nullptr};
  log_.append(chunk_.bytes());
  flushed_ += chunk_.bytes().size();
  chunk_.buffer().clear();
}

void replay_changes(ChangeLog& log, const ChangeVisitor& visitor) {
  log.replay([&](std::string_view chunk) {
    for (StateReader in{chunk}; !in.at_end();) replay_change(in, visitor);
  });
}

}  // namespace ep
