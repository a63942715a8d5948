// Runs ep-aggregate, ep-top or ep-dedupe on the engine, from its command line.
#pragma once

#include <memory>
#include <sstream>
#include <string>
#include <vector>

#include "operators/common/tools.hpp"
#include "support/operator_harness.hpp"

namespace ep::test {

// Spaces separate the words of `line`, and a ~ stands for a space within one.
inline Harness::Factory command(const std::string& line) {
  std::istringstream words{line};
  std::string name;
  words >> name;
  std::vector<std::string> arguments;
  for (std::string word; words >> word; arguments.push_back(word)) std::ranges::replace(word, '~', ' ');
  const auto make = name == "top"      ? operators::top_tool
                    : name == "dedupe" ? operators::dedupe_tool
                                       : operators::aggregate_tool;
  // A job refers to its tool.
  const auto tools = std::make_shared<std::vector<std::unique_ptr<cli::Tool>>>();
  return [=] { return tools->emplace_back(make())->prepare(arguments).op; };
}

inline std::size_t keys_held(Harness& harness) { return dynamic_cast<KeyedRunner&>(harness.op()).keys(); }

}  // namespace ep::test
