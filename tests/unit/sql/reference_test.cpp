#include <cstdlib>
#include <fstream>
#include <iterator>

#include "sql/functions/library.hpp"
#include "support/catch.hpp"

TEST_CASE("ep-functions(7) is what the registry says") {
  constexpr const char* kPath = "../man/ep-functions.7.md";
  const std::string page = R"(title: ep-functions
section: 7
volume: ep manual

# NAME

ep-functions - the functions and operators of expressions

# DESCRIPTION

ep-expressions(7) describes the language. `ep-transform --help-function NAME` prints one entry of this page.

)" + ep::functions::function_reference();
  if (std::getenv("EP_RENEW_MANUAL") != nullptr) std::ofstream{kPath} << page;

  std::ifstream file{kPath};
  INFO("to renew the page, run this test with EP_RENEW_MANUAL=1");
  CHECK((std::string{std::istreambuf_iterator<char>{file}, {}} == page));
}
