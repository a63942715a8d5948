// --trace: the timeline of one key, as lines for stderr.
#pragma once

#include <string>
#include <string_view>

#include "core/engine/keyed_operator.hpp"
#include "operators/detect/payload.hpp"

namespace ep::detect {

class Trace final : public pattern::Observer {
 public:
  // `key` has `key_parts` parts, and is as the user typed it: `o-1`, `42`, `eu,7`, or the JSON that a match
  // shows.
  Trace(std::string_view key, std::size_t key_parts, const pattern::Pattern& pattern,
        const pattern::Automaton& automaton, Duration within);

  bool follows(std::string_view key) const { return key == key_; }

  // These enclose each step of the key, and `event` is null for a timer. The lines in between go to `step`.
  void begin(Step& step, const Payload* event);
  void end();
  void on_step(const pattern::Context& context, const pattern::Run& run, pattern::TermSet terms,
               const pattern::Transition& transition) override;
  void on_expiry(const pattern::Start& start, pattern::StateId state) override;
  void on_match(const pattern::Match& match, bool undecided);

  void on_late(const Event& event, Duration behind, Output& out);
  void absorb(const Trace& other) { has_written_ = has_written_ || other.has_written_; }
  void on_end(Output& out) const;

 private:
  void write(std::string_view line);
  std::string describe_awaited(pattern::TermSet awaited) const;

  std::string spelling_;
  std::string key_;
  const pattern::Pattern& pattern_;
  const pattern::Automaton& automaton_;
  Duration within_;
  Step* step_ = nullptr;
  bool has_written_ = false;
  // Of the event in hand: what it may stand for, and whose conditions it has met and failed for some run.
  pattern::TermSet terms_ = 0;
  pattern::TermSet met_ = 0;
  pattern::TermSet unmet_ = 0;
  bool awaits_effect_ = false;  // An event has been shown, and nothing that it did.
};

}  // namespace ep::detect
