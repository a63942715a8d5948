// Checkpoint files, and the saved state of each operator. A checksum would stop nearly every mutation, so the
// first byte chooses who reads the rest: the file decoder, behind a right checksum, or one operator.
#include <fmt/format.h>

#include <cstdint>
#include <memory>

#include "core/base/hash.hpp"
#include "fuzz/input.hpp"
#include "host/recovery/checkpoint.hpp"
#include "operators/batch/batch.hpp"
#include "operators/detect/detect.hpp"
#include "operators/merge/merge.hpp"
#include "operators/summarize/summarize.hpp"
#include "operators/throttle/throttle.hpp"
#include "sql/functions/library.hpp"
#include "support/operator_harness.hpp"

namespace {

using namespace std::chrono_literals;
using namespace ep::operators;

std::unique_ptr<ep::Operator> detector(const std::string& pattern, bool events) {
  return std::make_unique<Detect>(
      ep::functions::standard_language(),
      Detect::Options{.pattern = pattern,
                      .within = 10s,
                      .types = {.type = "type", .input_types = {""}, .keys = {"k"}},
                      .events = events});
}

std::unique_ptr<ep::Operator> make_operator(char choice) {
  const ep::sql::Language language = ep::functions::standard_language();
  switch (choice) {
    case 'a': return detector("2 a followed by b not followed by c", false);
    case 'c': return detector("a as x followed by b[v = x.v] followed by c[v > PREV(v)]", true);
    case 'b': return std::make_unique<Batch>(Batch::Options{.count = 9, .timeout = 9s});
    case 'm': return std::make_unique<Merge>(Merge::Options{.names = {""}, .sort = true});
    case 't': return std::make_unique<Throttle>(Throttle::Options{.rate = "2", .dimensions = "k"}, language);
    case 's':
      return std::make_unique<Summarize>(
          Summarize::Options{.key = "k", .complete_when = "v = 2", .delay = 5s, .expire = 9s}, language);
    default: return nullptr;
  }
}

void resume(ep::Operator& op, std::string_view state) {
  ep::test::Harness harness{op};
  ep::StateReader in{state};
  op.restore(in);
  for (int second = 20; second < 26; ++second) {
    const ep::EventTime time = ep::test::at(std::chrono::seconds{second});
    harness.event(fmt::format(R"({{"type":"{}","k":{},"v":{}}})", "abc"[second % 3], second % 2, second % 4),
                  time);
    harness.watermark(time);
  }
  ep::StateWriter out;
  op.save(out);
  harness.end();
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view bytes = ep::fuzz::as_text(data, size);
  try {
    if (const std::unique_ptr<ep::Operator> op = size == 0 ? nullptr : make_operator(bytes.front())) {
      resume(*op, bytes.substr(1));
    } else {
      ep::recovery::decode(fmt::format("{}{:016x}", bytes, ep::hash_bytes(bytes)), "fuzzed");
    }
  } catch (const ep::Failure&) {      // Ignored: refusing damaged state is the right answer.
  } catch (const ep::RecordError&) {  // Ignored: so is refusing damaged JSON inside it.
  } catch (const ep::UsageError&) {   // Ignored: or a held event that has lost its time.
  }
  return 0;
}
