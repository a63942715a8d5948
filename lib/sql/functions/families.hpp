// The families of built-in functions. Each has a file of its own.
#pragma once

#include "sql/compiler/registry.hpp"

namespace ep::functions {

using sql::Arguments;
using sql::kOptional;
using sql::kRepeated;
using sql::kRequired;
using sql::Nulls;
using sql::prepare;
using sql::Registry;

void add_comparison(Registry& registry);
void add_logic(Registry& registry);
void add_conditional(Registry& registry);
void add_arithmetic(Registry& registry);
void add_math(Registry& registry);
void add_conversion(Registry& registry);
void add_string(Registry& registry);
void add_regex(Registry& registry);
void add_temporal(Registry& registry);
void add_array(Registry& registry);
void add_map(Registry& registry);
void add_json(Registry& registry);
void add_location(Registry& registry);
void add_hash(Registry& registry);
void add_random(Registry& registry);

// The larger families are split over several files, and call these.
void add_string_search(Registry& registry);
void add_string_encoding(Registry& registry);
void add_url(Registry& registry);
void add_temporal_conversion(Registry& registry);
void add_clock(Registry& registry);
void add_json_query(Registry& registry);

}  // namespace ep::functions
