// Checkpoint files, and the saved state of each operator. A checksum would stop nearly every mutation, so the
// first byte chooses who reads the rest: the file decoder, behind a right checksum, or one operator.
// A small letter stands for its state in format 1, and a capital for the present format.
#include <fmt/format.h>

#include <cstdint>
#include <memory>

#include "core/base/hash.hpp"
#include "fuzz/input.hpp"
#include "host/migration/operators.hpp"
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

struct Subject {
  ep::test::Harness::Factory factory;
  ep::migration::Migration migrate;
};

ep::detect::RuleOptions rule(const std::string& pattern, bool events) {
  return {.pattern = pattern, .within = 10s, .types = {.type = "type", .keys = {"k"}}, .events = events};
}

Subject detector(const ep::sql::Language& language, const ep::detect::RuleOptions& options) {
  const ep::detect::Detect detect{language, options, {}};
  return {ep::test::keyed<ep::detect::Detect>(language, options, ep::Needs::Idle{}),
          migration_for(detect.rule())};
}

std::optional<Subject> subject_for(char choice) {
  using ep::test::keyed;
  const ep::sql::Language language = ep::functions::standard_language();
  switch (ep::to_lower(choice)) {
    case 'a': return detector(language, rule("2 a followed by b not followed by c", false));
    case 'c':
      return detector(language, rule("a as x followed by b[v = x.v] followed by c[v > PREV(v)]", true));
    case 'b': return Subject{keyed<Batch>(Batch::Options{.count = 9, .timeout = 9s}), ep::migration::batch()};
    case 'm': return Subject{keyed<SortedMerge>(MergeOptions{}), ep::migration::sorted_merge()};
    case 't':
      return Subject{keyed<Throttle>(Throttle::Options{.rate = "2", .dimensions = "k"}, language),
                     ep::migration::throttle(false, false, 1s)};
    case 's':
      return Subject{
          keyed<Summarize>(
              Summarize::Options{.key = "k", .complete_when = "v = 2", .delay = 5s, .expire = 9s}, language),
          ep::migration::summarize(0, 0, 9s)};
    default: return std::nullopt;
  }
}

void resume(const Subject& subject, std::string_view bytes, bool is_format_1) {
  ep::test::Harness harness{subject.factory};
  if (is_format_1) {
    ep::StateReader old{bytes, 1};
    ep::StateWriter state;
    subject.migrate(old, {.input_names = {"stdin"}}, state, harness.log);
    harness.state = state.bytes();
  } else {
    ep::StateReader in{bytes};
    harness.state = in.text();
    harness.log.append(in.rest());
  }
  harness.resume();
  for (int second = 20; second < 26; ++second) {
    const ep::EventTime time = ep::test::at(std::chrono::seconds{second});
    harness.event(fmt::format(R"({{"type":"{}","k":{},"v":{}}})", "abc"[second % 3], second % 2, second % 4),
                  time);
    harness.watermark(time);
  }
  harness.checkpoint();
  harness.end();
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view bytes = ep::fuzz::as_text(data, size);
  try {
    if (const std::optional<Subject> subject = size == 0 ? std::nullopt : subject_for(bytes.front())) {
      resume(*subject, bytes.substr(1), bytes.front() == ep::to_lower(bytes.front()));
    } else {
      ep::recovery::decode(fmt::format("{}{:016x}", bytes, ep::hash_bytes(bytes)), "fuzzed");
    }
  } catch (const ep::Failure&) {      // Ignored: refusing damaged state is the right answer.
  } catch (const ep::RecordError&) {  // Ignored: so is refusing damaged JSON inside it.
  } catch (const ep::UsageError&) {   // Ignored: or a held event that has lost its time.
  }
  return 0;
}
