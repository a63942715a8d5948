// The first line is a pattern, the second an expression for --select, and each further byte an event. A
// detector that is saved and restored halfway must write what an undisturbed one does.
#include <fmt/format.h>

#include <cstdint>
#include <cstdlib>
#include <optional>
#include <string>
#include <string_view>

#include "fuzz/input.hpp"
#include "operators/detect/detect.hpp"
#include "operators/detect/pattern/explain.hpp"
#include "operators/detect/pattern/parser.hpp"
#include "sql/functions/library.hpp"

namespace {

using ep::fuzz::take_line;
using ep::operators::Detect;

constexpr std::size_t kMaxEvents = 40;

class Transcript final : public ep::Output {
 public:
  void event(const ep::Event& event, ep::Port /*port*/) override { text += event.object; }
  void watermark(ep::EventTime /*time*/) override {}
  void idle(ep::EventTime /*time*/) override {}
  void late(const ep::Event& /*event*/, ep::Duration /*behind*/) override { std::abort(); }
  void reject(const ep::Event& /*event*/, std::string_view /*cause*/) override {}
  void warn(std::string_view /*message*/) override {}

  std::string text;
};

std::string detect(const Detect::Options& options, std::string_view events, std::size_t restart_at) {
  Transcript out;
  std::optional<Detect> detector;
  const auto start = [&] {
    detector.emplace(ep::functions::standard_language(), options).on_start({.input_names = {"fuzz"}}, out);
  };
  start();
  ep::EventTime time{};
  ep::json::Fields fields;
  for (std::size_t i = 0; i < events.size(); ++i) {
    if (i == restart_at) {
      ep::StateWriter saved;
      detector->save(saved);
      start();
      ep::StateReader reader{saved.bytes()};
      detector->restore(reader);
    }
    const unsigned byte = static_cast<unsigned char>(events[i]);
    const std::string object =
        fmt::format(R"({{"type":"{}","v":{},"k":{}}})", "dabc"[byte & 3U], byte >> 2U & 3U, byte >> 7U);
    time += std::chrono::seconds{byte >> 4U & 1U};
    detector->on_watermark({time}, {}, out);
    detector->projection().scan(object, fields);
    try {
      detector->on_event({.object = object, .time = time, .fields = &fields}, {}, out);
    } catch (const ep::RecordError&) {
      // A failed condition is ignored.
    }
  }
  detector->on_end(ep::Ending::kComplete, out);
  return out.text;
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  std::string_view input = ep::fuzz::as_text(data, size);
  Detect::Options options{.pattern = std::string{take_line(input)}, .within = std::chrono::seconds{5}};
  options.types = {.type = "type", .keys = {"k"}};
  if (const std::string_view text = take_line(input); !text.empty()) {
    options.select = {{"s", std::string{text}}};
  }
  options.after_match = size % 2 == 0 ? ep::pattern::AfterMatch::kSkip : ep::pattern::AfterMatch::kEvery;
  options.at_end = Detect::AtEnd::kFire;
  options.trace = "0";
  options.thresholds.crowd = 2;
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
