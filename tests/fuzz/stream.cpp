// Stream records and the fast JSON scan. The fast validators must agree with the plain one.
#include <cstdint>
#include <cstdlib>
#include <vector>

#include "core/base/error.hpp"
#include "core/base/text.hpp"
#include "core/json/shapes.hpp"
#include "core/json/walk.hpp"
#include "core/stream/reserved.hpp"
#include "core/stream/wire.hpp"
#include "fuzz/input.hpp"

namespace {

void read_record(ep::RecordParser& parser, std::string_view text, bool validated) {
  std::vector<char> line{text.begin(), text.end()};  // Exactly as long, so that an overrun shows.
  ep::Buffer out;
  ep::Buffer scratch;
  try {
    const ep::RecordParser::Result result = parser.parse(line);
    if (result == ep::RecordParser::Result::kBlank) return;
    if (result == ep::RecordParser::Result::kControl) {
      ep::RecordWriter{}.append(out, parser.control());
    } else {
      ep::RecordWriter{}.append(out, parser.event());
      ep::restore_reserved_keys(parser.event().object, scratch);
    }
    if (validated && ep::json::validate_plainly(out.view())) std::abort();
  } catch (const ep::RecordError&) {  // Ignored: a rejection is a right answer.
  } catch (const ep::Failure&) {      // Ignored: so is refusing a newer version.
  }
}

void compare_scans(const ep::json::Projection& projection, ep::json::Shapes& shapes, std::string_view line) {
  const std::string_view object = ep::trim(line);
  const bool valid = !ep::json::validate_plainly(line) && object.starts_with('{');
  ep::json::Fields fields;
  if (projection.validate_and_scan(line, fields).has_value() == valid) std::abort();

  std::vector<std::string_view> values(projection.nodes().size());
  const auto compare_values = [&] {
    for (ep::json::Slot slot = 1; slot < values.size(); ++slot) {
      if (values[slot] != fields[slot]) std::abort();
    }
  };
  if (shapes.skim(object, values.data()) && valid) compare_values();
  if (!shapes.check(object, values.data(), ep::json::kDefaultMaxDepth)) {
    if (valid) shapes.offer(projection.nodes(), object);
    return;
  }
  if (!valid || (!shapes.met_reserved_key() && !ep::json::find_member(object, "_ep").empty())) std::abort();
  compare_values();
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view text = ep::fuzz::as_text(data, size);
  ep::json::Projection projection;
  projection.add({"id"});
  projection.add({"customer", "id"});

  // Each line may teach a shape that the next ones are read by.
  ep::json::Shapes shapes{ep::simd::best_instructions()};
  for (std::string_view rest = text; !rest.empty();) {
    compare_scans(projection, shapes, ep::fuzz::take_line(rest));
  }

  ep::RecordParser parser{projection, ep::json::kDefaultMaxDepth};
  read_record(parser, text, true);
  read_record(parser, R"({"_ep":{"control":"start"}})", true);
  read_record(parser, text, false);
  return 0;
}
