// What an expression is compiled against. Cheap to copy.
#pragma once

#include "sql/calendar/zone.hpp"

namespace ep::sql {

class Registry;

struct Language {
  const Registry* functions = nullptr;
  calendar::Zone zone;
};

}  // namespace ep::sql
