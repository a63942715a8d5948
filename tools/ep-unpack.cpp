#include "host/cli/tool.hpp"
#include "operators/unpack/unpack.hpp"
#include "sql/functions/library.hpp"

int main(int argc, char** argv) {
  ep::cli::Tool tool{{.name = "ep-unpack",
                      .summary = "turn an array's elements into events, or into properties",
                      .usage = "PATH [INPUT]",
                      .example = "ep-unpack items --as item --index position < orders.jsonl"}};
  ep::operators::Unpack::Options options;
  tool.add({"--as", "NAME", "write an event for each element, which gets this name"}, options.as);
  tool.add({"--index", "NAME", "with --as: add the element's position, from 1"}, options.index);
  tool.add({"--keep-empty", "", "with --as: write an event with null if there is no element"},
           options.keep_empty);
  tool.add({"--into", "NAME,...", "write one event, with the first elements under these names"},
           options.into);
  return tool.run(argc, argv, [&] {
    options.path = tool.take_argument("the PATH of an array");
    return std::make_unique<ep::operators::Unpack>(options, ep::functions::standard_language());
  });
}
