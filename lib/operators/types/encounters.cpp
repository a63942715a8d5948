#include "operators/types/encounters.hpp"
#include "core/state/memory_account.hpp"

#include <fmt/format.h>

#include <utility>

#include "core/base/hash.hpp"
#include "core/base/text.hpp"
#include "operators/types/key_spelling.hpp"

namespace ep::types {
namespace {

// The sample has a fixed size and is not state, so it does not count towards --max-state.
constexpr std::size_t kSampledKeys = 16'000;

}  // namespace

void Encounters::expected(std::size_t kind, std::string_view key, EventTime time) {
  Kind& evidence = kinds_[kind];
  ++evidence.count;
  if (!evidence.first) evidence.first = {time, std::string{key}};
  const auto opened = opened_.find(hash_bytes(key));
  if (opened == opened_.end() || (evidence.quickest && *evidence.quickest <= time - opened->second)) return;
  evidence.quickest = time - opened->second;
  evidence.quickest_key = key;
}

void Encounters::open(std::string_view key, EventTime time) {
  if (!first_opener_) first_opener_ = {time, std::string{key}};
  const MemoryAccount::Scope uncharged{nullptr};
  const std::uint64_t hash = hash_bytes(key);
  if (opened_.size() < kSampledKeys || opened_.contains(hash)) opened_[hash] = time;
}

void Encounters::close() {
  const MemoryAccount::Scope uncharged{nullptr};
  opened_ = decltype(opened_){};
}

void Encounters::keep_earlier(std::optional<Example>& kept, const std::optional<Example>& other) {
  if (other && (!kept || other->time < kept->time)) kept = other;
}

void Encounters::absorb(Encounters& other) {
  keep_earlier(first_opener_, other.first_opener_);
  for (std::size_t kind = 0; kind < kinds_.size(); ++kind) {
    Kind& ours = kinds_[kind];
    Kind& theirs = other.kinds_[kind];
    ours.count += std::exchange(theirs.count, 0);
    keep_earlier(ours.first, theirs.first);
    if (!theirs.quickest || (ours.quickest && *ours.quickest <= *theirs.quickest)) continue;
    ours.quickest = theirs.quickest;
    ours.quickest_key = theirs.quickest_key;
  }
}

std::string Encounters::describe_unmet(std::size_t kind, std::string_view name,
                                       std::string_view opener) const {
  std::string text = fmt::format("no {} came after any {}", name, opener);
  const std::optional<Example>& first = kinds_[kind].first;
  if (!first || first->key.empty()) return text;
  text += fmt::format(" with the same key; is --key right? (the first {} had {}", name, show_key(first->key));
  if (first_opener_ && opener != name) {
    text += fmt::format(", the first {} {}", opener, show_key(first_opener_->key));
  }
  return text + ')';
}

std::string Encounters::describe_quickest(std::size_t kind, std::string_view name,
                                          std::string_view opener) const {
  const Kind& evidence = kinds_[kind];
  return fmt::format("the quickest {} came {} after {}{}", name, format_duration(*evidence.quickest), opener,
                     evidence.quickest_key.empty() ? "" : ", for key " + show_key(evidence.quickest_key));
}

}  // namespace ep::types
