// A keyed stage's state as a whole: saving it, restoring it, and saying why it is too large.
#include <fmt/format.h>

#include "core/base/size.hpp"
#include "core/base/text.hpp"
#include "core/engine/keyed_runner.hpp"

namespace ep {

void KeyedRunner::save_changes(ChangeLog& log) {
  const MemoryAccount::Scope charged{&memory_};
  ChangeWriter writer{log};
  for (const auto& partition : partitions_) {
    partition->save_changes(writer, [&](std::uint64_t sequence) {
      return sequence >= saved_sequences_[sequence >> kArrivalBits];
    });
  }
  writer.flush();
  progress_.segment_bytes += writer.bytes();
  saved_sequences_ = progress_.sequences;
  for (std::size_t group = 0; group < kKeyGroups; ++group) {
    Rank& handled = progress_.handled_until[group];
    handled = std::max(handled, partition_of(group).handled_until());
  }
  compact(log, writer);
}

// Once the log is much larger than the state, each checkpoint also writes some groups anew, in proportion to
// its own changes. When all have been, the older segments can go.
void KeyedRunner::compact(ChangeLog& log, ChangeWriter& writer) {
  constexpr std::uint64_t kSlack = 256 * kKiB;
  if (progress_.compacted_groups == kKeyGroups) {
    if (progress_.segment_bytes <= 2 * memory_.bytes() + kSlack) return;
    log.start_segment();
    progress_.compacted_groups = 0;
    progress_.segment_bytes = 0;
  }
  const std::uint64_t changes = writer.bytes();
  while (progress_.compacted_groups < kKeyGroups && writer.bytes() - changes < changes / 2 + kSlack) {
    const std::size_t group = progress_.compacted_groups++;
    partition_of(group).save_group(writer, group);
  }
  writer.flush();
  progress_.segment_bytes += writer.bytes() - changes;
  if (progress_.compacted_groups == kKeyGroups) log.drop_earlier_segments();
}

void KeyedRunner::save(StateWriter& out) const {
  progress_.save(out);
  std::size_t results = 0;
  for (const auto& partition : partitions_) results += partition->results().count();
  out.number(results);
  for (const auto& partition : partitions_) partition->results().save(out);
  absorb_replicas();
  logic().save(out);
}

void KeyedRunner::restore(StateReader& in) {
  progress_.restore(in);
  saved_sequences_ = progress_.sequences;
  const MemoryAccount::Scope charged{&memory_};
  for (std::size_t left = in.count(); left > 0; --left) partitions_.front()->results().restore_one(in);
  logic().restore(in);
}

void KeyedRunner::restore_changes(ChangeLog& log) {
  const auto charging = [&](auto change) {
    return [&, change](auto&&... arguments) {
      const MemoryAccount::Scope charged{&memory_};
      change(arguments...);
    };
  };
  const auto put_key = [&](HashedKey key, std::optional<Rank> timer, StateReader& state) {
    partition_of(key.group()).restore_key(key, timer, state);
  };
  const auto put_arrival = [&](HashedKey key, Rank rank, std::string_view payload) {
    if (rank.sequence >> kArrivalBits >= progress_.gate.size()) StateReader::fail();
    if (rank >= progress_.handled_until[key.group()])
      partition_of(key.group()).enqueue(PackedRank{rank}, key, payload);
  };
  replay_changes(
      log, {.put_key = charging(put_key),
            .erase_key = charging([&](HashedKey key) { partition_of(key.group()).erase_key(key); }),
            .put_arrival = charging(put_arrival),
            .clear_group = charging([&](std::size_t group) { partition_of(group).clear_group(group); })});
  absorb_replicas();
  for (const auto& partition : partitions_)
    partition->finish_restoring(progress_.written, logic().changes_restored_states());
  // A run that was paused has left work behind.
  const InputGate& gate = progress_.gate;
  advances_.push_back(
      {due_position(), Finality::kFinal, Advance::Announcement::kNone, gate.watermark(), gate.progress()});
}

void KeyedRunner::fail_for_size() {
  const std::uint64_t all_bytes = memory_.bytes();

  // Only the waiting events are added up by key, and only so many keys, since memory is short.
  constexpr std::size_t kMostKeysAddedUp = 10'000;
  TextMap<std::size_t> waiting_bytes;
  std::pair<std::size_t, std::string_view> largest;
  for (const auto& partition : partitions_) {
    partition->free_and_measure([&](std::string_view key, std::size_t bytes, bool is_waiting) {
      if (is_waiting && (waiting_bytes.size() < kMostKeysAddedUp || waiting_bytes.contains(key))) {
        bytes = waiting_bytes[std::string{key}] += bytes;
      }
      largest = std::max(largest, {bytes, key});
    });
  }
  std::string message =
      fmt::format("the state outgrew --max-state ({}) with {} and {}", format_size(memory_.limit()),
                  count_of(keys(), logic().key_noun()), count_of(waiting(), "waiting event"));
  if (const std::string name = logic().show_key(largest.second); !name.empty()) {
    message += fmt::format("; the largest {} is {}", logic().key_noun(), name);
  }
  // A waiting event takes at least this much, so then they are the greater part.
  constexpr std::size_t kLeastWaitingBytes = 64;
  std::size_t all_waiting = waiting() * kLeastWaitingBytes;
  for (const auto& [key, bytes] : waiting_bytes) all_waiting += bytes;
  if (is_by_event_time() && all_waiting > all_bytes / 3) {
    throw Failure{fmt::format(
        "{}. Much of it waits for the watermark of input {}: give its source a smaller --lateness", message,
        progress_.gate.slowest_input())};
  }
  throw Failure{fmt::format("{}. {}", message, logic().advice_on_size())};
}

}  // namespace ep
