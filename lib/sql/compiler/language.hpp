// What an expression is compiled against. Cheap to copy.
#pragma once

#include <atomic>
#include <memory>

#include "sql/calendar/zone.hpp"

namespace ep::sql {

class Registry;

struct Language {
  const Registry* functions = nullptr;
  calendar::Zone zone;
  // If there is one, it is set once an expression is compiled that calls RAND, NOW or the like.
  std::shared_ptr<std::atomic<bool>> is_nondeterministic;
};

}  // namespace ep::sql
