#include "host/cli/tool.hpp"
#include "operators/tap/tap.hpp"

int main(int argc, char** argv) {
  ep::cli::Tool tool{
      {.name = "ep-tap",
       .summary = "watch a stream go by, and number or mark its events",
       .usage = "[INPUT]",
       .example = "ep-source orders.jsonl --follow --time ts | ep-tap --every 10s | ep-sink -o copy.jsonl"}};
  ep::operators::Tap::Options options;
  tool.add({"--number", "", R"(turn each event into {"count":n,"event":{...}})"}, options.number);
  tool.add_callback({"--history", "NAME=OP", "append \"event: OP(n)\" to the array NAME"},
                    ep::cli::Tool::Uses::kOnce, [&](const auto& values) {
                      const auto [name, operation] = ep::cli::split_assignment(values[0]);
                      options.history.emplace(name, operation);
                    });
  tool.add(ep::cli::not_shaping({"--every", "DUR", "report rate, watermark and lag on stderr this often"}),
           options.every);
  return tool.run(argc, argv, [&] { return std::make_unique<ep::operators::Tap>(options); });
}
