// The options of ep-unpack.
#include "operators/common/tools.hpp"
#include "operators/unpack/unpack.hpp"
#include "sql/functions/library.hpp"

namespace ep::operators {
namespace {

class UnpackTool final : public cli::Tool {
 public:
  UnpackTool()
      : Tool({.name = "ep-unpack",
              .summary = "turn an array's elements into events, or into properties",
              .usage = "PATH [INPUT]",
              .example = "ep-unpack items --as item --index position < orders.jsonl"}) {
    add({"--as", "NAME", "write an event for each element, which gets this name"}, options_.as);
    add({"--index", "NAME", "with --as: add the element's position, from 1"}, options_.index);
    add({"--keep-empty", "", "with --as: write an event with null if there is no element"},
        options_.keep_empty);
    add({"--into", "NAME,...", "write one event, with the first elements under these names"}, options_.into);
  }

 private:
  run::Job build() override {
    options_.path = take_argument("the PATH of an array");
    return {.op = std::make_unique<Unpack>(options_, functions::standard_language())};
  }

  Unpack::Options options_;
};

}  // namespace

std::unique_ptr<cli::Tool> unpack_tool() { return std::make_unique<UnpackTool>(); }

}  // namespace ep::operators
