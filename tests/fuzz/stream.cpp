// Stream records and the fast JSON scan. The fast validator must agree with the plain one.
#include <cstdint>
#include <cstdlib>
#include <vector>

#include "base/error.hpp"
#include "base/text.hpp"
#include "json/text.hpp"
#include "stream/reserved.hpp"
#include "stream/wire.hpp"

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
    if (validated && ep::json::validate(out.view())) std::abort();
  } catch (const ep::RecordError&) {  // Ignored: a rejection is a right answer.
  } catch (const ep::Failure&) {      // Ignored: so is refusing a newer version.
  }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view text{reinterpret_cast<const char*>(data), size};
  ep::json::Projection projection;
  projection.add({"id"});
  projection.add({"customer", "id"});

  ep::json::Fields fields;
  const bool is_object =
      !ep::json::validate(text) && ep::json::kind_of(ep::trim(text)) == ep::json::Kind::kObject;
  if (projection.validate_and_scan(text, fields).has_value() == is_object) std::abort();

  ep::RecordParser parser{projection, ep::json::kDefaultMaxDepth};
  read_record(parser, text, true);
  read_record(parser, R"({"_ep":{"control":"start"}})", true);
  read_record(parser, text, false);
  return 0;
}
