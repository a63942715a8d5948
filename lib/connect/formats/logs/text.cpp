// Any line, as the property `line`.
#include "connect/formats/registry.hpp"

namespace ep::formats {
namespace {

class TextConverter final : public Converter {
 public:
  explicit TextConverter(const ReadOptions& /*options*/)
      : Converter({.format = kTextLines.name, .has_continuations = true}) {}

  Result convert(std::string_view record, ObjectWriter& out) const override {
    out.begin();
    out.add_string(R"(,"line":)", record);
    return {out.finish()};
  }
};

}  // namespace

constinit const Format kTextLines{.name = "text", .make_converter = converter_of<TextConverter>};

}  // namespace ep::formats
