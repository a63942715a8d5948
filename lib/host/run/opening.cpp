#include "host/run/opening.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/base/error.hpp"
#include "core/base/text.hpp"
#include "host/recovery/automatic.hpp"

namespace ep::run {
namespace {

void add_missing(std::vector<std::string>& into, const std::vector<std::string>& names) {
  for (const std::string& name : names) {
    if (std::ranges::count(into, name) == 0) into.push_back(name);
  }
}

void merge_origins(CheckpointOrigin& into, const CheckpointOrigin& other) {
  into.upstream += '+' + other.upstream;
  into.fingerprint += '+' + other.fingerprint;
  into.has_group &= other.has_group;
  into.is_incremental &= other.is_incremental;
  into.starts_afresh &= other.starts_afresh;
  add_missing(into.participants, other.participants);
  add_missing(into.topics, other.topics);
}

const CheckpointOrigin* origin_of(const Input* input) {
  return input->start() && input->start()->origin ? &*input->start()->origin : nullptr;
}

std::optional<std::uint64_t> resumed_from(const Input* input) {
  return origin_of(input) != nullptr ? std::optional{origin_of(input)->resumed_from} : std::nullopt;
}

bool has_automatic_checkpoints(const Input* input) {
  return origin_of(input) != nullptr && origin_of(input)->is_automatic;
}

void ignore_checkpoints_of_saved_streams(std::span<Input* const> inputs) {
  for (Input* input : inputs) {
    if (origin_of(input) == nullptr) continue;
    const bool is_saved = has_automatic_checkpoints(input) && input->file().is_regular();
    if (is_saved || !recovery::can_take_part(*origin_of(input))) input->ignore_checkpoints();
  }
}

// No checkpoint could say where the other input stands, so the group would pass what is still pending.
void refuse_group_without_checkpoints(std::span<Input* const> inputs) {
  const auto grouped = std::ranges::find_if(inputs, has_automatic_checkpoints);
  const auto other = std::ranges::find_if_not(inputs, has_automatic_checkpoints);
  if (grouped == inputs.end() || other == inputs.end()) return;
  throw UsageError{fmt::format(
      "{} comes from a source with --group and {} does not, so a restart would lose events: export "
      "EP_CHECKPOINT=DIR for the whole pipeline, or give --group to every source or to none",
      printable((*grouped)->label()), printable((*other)->label()))};
}

}  // namespace

std::optional<Control> combined_start(std::span<Input* const> inputs) {
  const auto first =
      std::find_if(inputs.begin(), inputs.end(), [](const Input* input) { return input->start(); });
  if (first == inputs.end()) return std::nullopt;
  for (const Input* input : inputs) {
    // Its writer died before it could write `start`. Taken for an empty input, it would make absences fire.
    if (!input->start() && input->file().is_pipe() && !input->has_unread()) {
      throw Failure{fmt::format("{} was cut: it ended before its start record", printable(input->label()))};
    }
  }
  ignore_checkpoints_of_saved_streams(inputs);
  refuse_group_without_checkpoints(inputs);

  Control combined = *(*first)->start();
  for (const Input* input : inputs) {
    if (resumed_from(input) != resumed_from(*first)) {
      throw Failure{
          fmt::format("{} and {} do not go on from the same checkpoint: "
                      "every source must be running, with the same checkpoint directory",
                      printable((*first)->label()), printable(input->label()))};
    }
    const std::optional<Control>& start = input->start();
    if (input == *first || !start) continue;
    combined.live |= start->live;
    if (start->origin) merge_origins(*combined.origin, *start->origin);
  }
  return combined;
}

}  // namespace ep::run
