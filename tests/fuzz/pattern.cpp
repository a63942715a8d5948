// The first line is a pattern, the second an expression for --select, and each further byte an event. A
// detector that is saved and restored halfway must write what an undisturbed one does.
#include <fmt/format.h>

#include <cstdint>
#include <cstdlib>
#include <string>
#include <string_view>

#include "fuzz/input.hpp"
#include "operators/detect/detect.hpp"
#include "operators/detect/pattern/explain.hpp"
#include "operators/detect/pattern/parser.hpp"
#include "sql/functions/library.hpp"
#include "support/operator_harness.hpp"

namespace {

using ep::detect::RuleOptions;
using ep::fuzz::take_line;

constexpr std::size_t kMaxEvents = 40;

std::vector<std::string> detect(const RuleOptions& options, std::string_view events, std::size_t restart_at) {
  ep::test::Harness harness{
      ep::test::keyed<ep::detect::Detect>(ep::functions::standard_language(), options, ep::Needs::Idle{})};
  ep::EventTime time{};
  for (std::size_t i = 0; i < events.size(); ++i) {
    if (i == restart_at) harness.restart();
    const unsigned byte = static_cast<unsigned char>(events[i]);
    time += std::chrono::seconds{byte >> 4U & 1U};
    harness.watermark(time);
    harness.event(
        fmt::format(R"({{"type":"{}","v":{},"k":{}}})", "dabc"[byte & 3U], byte >> 2U & 3U, byte >> 7U),
        time);
  }
  harness.end();
  if (!harness.out.late_events.empty()) std::abort();
  return harness.out.events;
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  std::string_view input = ep::fuzz::as_text(data, size);
  RuleOptions options{.pattern = std::string{take_line(input)}, .within = std::chrono::seconds{5}};
  options.types = {.type = "type", .keys = {"k"}};
  if (const std::string_view text = take_line(input); !text.empty()) {
    options.select = {{"s", std::string{text}}};
  }
  if (size % 3 != 0)
    options.after_match = size % 3 == 1 ? ep::pattern::AfterMatch::kSkip : ep::pattern::AfterMatch::kEvery;
  options.at_end = ep::detect::AtEnd::kFire;
  options.trace = "0";
  options.thresholds.unindexed_runs = 2;
  const std::string_view events = input.substr(0, kMaxEvents);
  try {
    ep::pattern::explain(ep::pattern::parse(options.pattern), options.within);
    const bool same = detect(options, events, events.size()) == detect(options, events, events.size() / 2);
    // An expression may be random, or read the clock.
    const bool repeatable = options.select.empty() && options.pattern.find('[') == std::string::npos;
    if (repeatable && !same) std::abort();
  } catch (const ep::UsageError&) {
    // A bad pattern is ignored.
  }
  return 0;
}
