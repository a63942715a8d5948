// Which windows a tool works on, and the options that say so.
#pragma once

#include <optional>
#include <string>

#include "host/cli/tool.hpp"
#include "operators/window/schedule.hpp"

namespace ep::window {

struct Windowing {
  enum class Kind {
    kWholeInput,
    kScheduled,
    kSession,
    kInstant,  // The events of one time.
  };

  // Whether results say when their window starts and ends.
  bool has_bounds() const { return kind == Kind::kScheduled || kind == Kind::kSession; }

  Kind kind = Kind::kWholeInput;
  std::optional<Schedule> schedule;
  bool slides = false;  // Whether an event may leave while later ones stay, as in a hop.
  Duration gap{};
};

class WindowOptions {
 public:
  // Declares --tumble, --hop, --cumulate, --every, --offset and --session.
  explicit WindowOptions(cli::Tool& tool);

  // For a tool's own kinds of window, which build() refuses beside any other.
  void choose(const std::string& flag);

  // kWholeInput if none of the declared windows was chosen. Throws UsageError.
  Windowing build(calendar::Zone zone) const;

 private:
  void check_step() const;
  [[noreturn]] void refuse_step(std::string message, std::string hint) const;

  std::string flag_;
  std::string other_flag_;
  std::string length_text_;
  std::string step_text_;
  Length length_;
  Length step_;
  std::optional<Duration> offset_;
};

}  // namespace ep::window
