// The one `start` record that stands for all of a tool's inputs.
#pragma once

#include <optional>
#include <span>

#include "host/run/input.hpp"

namespace ep::run {

// Nothing if every input is plain JSON Lines. Throws Failure if the inputs cannot be read together.
std::optional<Control> combined_start(std::span<Input* const> inputs);

}  // namespace ep::run
