#include "host/run/opening.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/base/error.hpp"
#include "core/base/text.hpp"

namespace ep::run {
namespace {

void merge_lineage(Lineage& into, const Lineage& other) {
  into.upstream += '+' + other.upstream;
  into.sources.insert(into.sources.end(), other.sources.begin(), other.sources.end());
  std::sort(into.sources.begin(), into.sources.end());
  into.sources.erase(std::unique(into.sources.begin(), into.sources.end()), into.sources.end());
}

std::optional<std::uint64_t> resumed_from(const std::optional<Control>& start) {
  return start && start->lineage ? std::optional{start->lineage->resumed_from} : std::nullopt;
}

}  // namespace

std::optional<Control> combined_start(std::span<const Input* const> inputs) {
  const auto first =
      std::find_if(inputs.begin(), inputs.end(), [](const Input* input) { return input->start(); });
  if (first == inputs.end()) return std::nullopt;

  Control combined = *(*first)->start();
  for (const Input* input : inputs) {
    if (input == *first) continue;
    const std::optional<Control>& start = input->start();
    // Its writer died before it could write `start`. Taken for an empty input, it would make absences fire.
    if (!start && input->file().is_pipe() && !input->has_unread()) {
      throw Failure{fmt::format("{} was cut: it ended before its start record", printable(input->label()))};
    }
    if (resumed_from(start) != resumed_from(combined)) {
      throw Failure{
          fmt::format("{} and {} do not go on from the same checkpoint: "
                      "every source must be running, with the same checkpoint directory",
                      printable((*first)->label()), printable(input->label()))};
    }
    if (!start) continue;
    combined.live |= start->live;
    combined.commits_offsets |= start->commits_offsets;
    if (start->lineage) merge_lineage(*combined.lineage, *start->lineage);
  }
  return combined;
}

}  // namespace ep::run
