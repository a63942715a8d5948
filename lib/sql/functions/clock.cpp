// Functions that tell the present time. A replay gives other answers than the first run did.
#include "sql/functions/families.hpp"
#include "sql/functions/time_support.hpp"

namespace ep::functions {
namespace {

calendar::LocalTime local_now(Arguments args) { return args.zone().to_local(present_time()); }

Value timestamp_now(Arguments /*args*/) { return Value::timestamp_ltz(present_time(), kMillisecondDigits); }

Value time_now(Arguments args) {
  return Value::time(std::chrono::floor<std::chrono::seconds>(calendar::time_of_day(local_now(args))));
}

}  // namespace

void add_clock(Registry& registry) {
  registry.add({
      .name = "CURRENT_TIMESTAMP",
      .alias = "NOW",
      .syntax = "CURRENT_TIMESTAMP\nNOW()",
      .returns = {Type::kTimestampLtz, kMillisecondDigits},
      .deterministic = false,
      .summary = "The present instant, by the system's clock rather than in event time.",
      .examples = {{"CURRENT_TIMESTAMP > TIMESTAMP '2020-01-01 00:00:00'", "true"}},
      .body = timestamp_now,
  });
  registry.add({
      .name = "CURRENT_ROW_TIMESTAMP",
      .returns = {Type::kTimestampLtz, kMillisecondDigits},
      .deterministic = false,
      .summary = "The same as CURRENT_TIMESTAMP.",
      .examples = {{"YEAR(CURRENT_ROW_TIMESTAMP()) > 2020", "true"}},
      .body = timestamp_now,
  });
  registry.add({
      .name = "LOCALTIMESTAMP",
      .syntax = "LOCALTIMESTAMP",
      .returns = {Type::kTimestamp, kMillisecondDigits},
      .deterministic = false,
      .summary = "The present date and time in the zone.",
      .examples = {{"YEAR(LOCALTIMESTAMP) > 2020", "true"}},
      .body = [](Arguments args) { return Value::timestamp(local_now(args), kMillisecondDigits); },
  });
  registry.add({
      .name = "CURRENT_DATE",
      .syntax = "CURRENT_DATE",
      .returns = Type::kDate,
      .deterministic = false,
      .summary = "Today's date in the zone.",
      .examples = {{"CURRENT_DATE > DATE '2020-01-01'", "true"}},
      .body = [](Arguments args) { return Value::date(calendar::day_number(local_now(args))); },
  });
  registry.add({
      .name = "CURRENT_TIME",
      .alias = "LOCALTIME",
      .syntax = "CURRENT_TIME\nLOCALTIME",
      .returns = Type::kTime,
      .deterministic = false,
      .summary = "The present time of day in the zone, to the second.",
      .examples = {{"HOUR(CURRENT_TIME) < 24", "true"}},
      .body = time_now,
  });
}

}  // namespace ep::functions
