#include "core/json/member_picker.hpp"

#include "core/base/error.hpp"
#include "core/json/edit.hpp"
#include "support/catch.hpp"
#include "support/random_json.hpp"

namespace ep::json {
namespace {

struct Picking {
  Picking() {
    for (const char* name : {"id", "a", "", "a\"b", "é", "a", "a rather long name, with: {braces}"}) {
      picker.add(name, projection.add({name}));
      edits.keep.push_back({{.name = name}});
    }
    projection.add({"id", "b"});
  }

  Projection projection;
  Fields fields;
  MemberPicker picker;
  Edits edits;
};

TEST_CASE("picking members gives what an editor keeps, and tells where their values went") {
  Picking picking;
  auto& [projection, fields, picker, edits] = picking;
  Editor editor{edits};
  test::RandomJson random{1};
  for (int i = 0; i < 5000; ++i) {
    const std::string object = random.object();
    INFO(object);
    projection.scan(object, fields);
    Buffer picked;
    picker.append(picked, object, fields);
    REQUIRE(picked.view() == editor.apply(object));
    for (const std::string_view value : fields.values().subspan(1)) {
      if (!value.empty()) REQUIRE(picked.view().substr(picker.offset_of(value), value.size()) == value);
    }
  }
}

TEST_CASE("picking members gives braces for any damaged text that a scan lets through") {
  Picking picking;
  test::RandomJson random{2};
  int picked_from = 0;
  for (int i = 0; i < 5000; ++i) {
    const std::string object = random.damaged(random.object());
    try {
      picking.projection.scan(object, picking.fields);
    } catch (const RecordError&) {
      continue;
    }
    Buffer picked;
    picking.picker.append(picked, object, picking.fields);
    REQUIRE((picked.view().starts_with('{') && picked.view().ends_with('}')));
    ++picked_from;
  }
  CHECK(picked_from > 1000);
}

}  // namespace
}  // namespace ep::json
