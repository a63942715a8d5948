#include "connect/formats/converter.hpp"

#include "core/base/error.hpp"
#include "core/json/validate.hpp"

namespace ep::formats {

[[gnu::noinline]] bool Converter::can_convert(std::string_view record) const {
  ObjectWriter out;
  try {
    const Result result = convert(record, out);
    return result.is_checked || !json::validate(result.object);
  } catch (const RecordError&) {
    return false;
  }
}

}  // namespace ep::formats
