#include "host/run/output_guard.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <ranges>
#include <utility>

#include "connect/io/file.hpp"
#include "connect/io/neighbours.hpp"
#include "core/base/error.hpp"
#include "core/base/text.hpp"

namespace ep::run {
namespace {

using Verdict = io::PipeNote::Verdict;

bool holds_data(const std::string& path) {
  if (io::names_stdout(path) || io::names_stderr(path)) return false;
  const std::optional<struct stat> status = io::status_of(path, -1);
  return status && S_ISREG(status->st_mode) && status->st_size > 0;
}

// Tools share stderr without harm, whatever file it is.
io::FileIds ids_of_named_output(const std::optional<std::string>& path) {
  return path && !io::names_stderr(*path) ? io::ids_of_output(*path) : io::FileIds{};
}

}  // namespace

OutputGuard::OutputGuard(const Settings& settings, bool writes_stdout)
    : settings_(settings), outputs_(files_written(settings)), read_(io::ids_of_inputs(files_read(settings))) {
  if (writes_stdout) outputs_.emplace_back("-");
  for (const InputSpec& input : settings.inputs) {
    if (const auto pipe = io::pipe_id(input.path, io::standard_streams().input))
      inputs_[*pipe].label = input.label();
    marks_stdin_ |= input.path == "-" && !inputs_.empty();
  }
  if (marks_stdin_) io::set_awaiting_start(io::standard_streams().input, true);
  std::ranges::copy_if(outputs_, std::back_inserter(pipes_), [&](const std::string& path) {
    return std::ranges::count(settings.own_outputs, path) == 0 && !io::names_stderr(path) &&
           io::pipe_id(path, io::standard_streams().output);
  });
}

OutputGuard::~OutputGuard() {
  note_begun();
  for (const auto& [pipe, input] : inputs_) io::remove_note(pipe);
  io::remove_stale_notes();
}

std::vector<std::string> OutputGuard::outputs_and_errors() const {
  std::vector<std::string> outputs = outputs_;
  if (settings_.errors_path) outputs.push_back(*settings_.errors_path);
  return outputs;
}

void OutputGuard::check_own_files() const { io::refuse_overlap(files_read(settings_), outputs_and_errors()); }

void OutputGuard::exchange_notes() {
  read_notes();
  refuse_any_of(upstream_.read, "reads");
  for (const std::string& path : outputs_and_errors()) io::refuse_output_below(upstream_.read, path);
  refuse_any_of(upstream_.written, "writes");
  if (!shares_errors_file()) refuse_any_of(upstream_.error_files, "writes");
  leave_notes();
}

void OutputGuard::read_notes() {
  for (auto& [pipe, input] : inputs_) {
    std::optional<io::PipeNote> note = io::find_note(pipe);
    if (!note) continue;
    upstream_.read.merge(note->read);
    upstream_.written.merge(note->written);
    upstream_.error_files.merge(note->error_files);
    if (note->verdict != Verdict::kUnknown) input.note = std::move(note);
  }
}

io::PipeNote OutputGuard::own_note() const {
  io::PipeNote note = upstream_;
  note.verdict = verdict_;
  note.is_finite = reads_only_files(settings_);
  note.read.insert(read_.begin(), read_.end());
  note.error_files.merge(ids_of_named_output(settings_.errors_path));
  for (const std::string& path : outputs_) note.written.merge(ids_of_named_output(path));
  return note;
}

void OutputGuard::leave_notes() const {
  io::PipeNote note = own_note();
  for (const std::string& path : outputs_) {
    note.has_start = writes_start_ && std::ranges::count(pipes_, path) > 0;
    if (const auto pipe = io::pipe_id(path, io::standard_streams().output)) io::leave_note(*pipe, note);
  }
}

void OutputGuard::refuse_any_of(const io::FileIds& files, std::string_view use) const {
  for (const std::string& path : outputs_and_errors()) {
    if (!io::intersect(ids_of_named_output(path), files)) continue;
    throw UsageError{
        fmt::format("{} is the same file as one that a command before this one {}, so it is left as it is",
                    path == "-" ? "stdout" : printable(path), use)};
  }
}

void OutputGuard::check_running_programs() const {
  if (std::ranges::none_of(outputs_and_errors(), holds_data)) return;
  std::set<std::string> pipes;
  for (const auto& [pipe, input] : inputs_) pipes.insert(pipe);
  refuse_any_of(io::files_read_upstream(std::move(pipes)), "reads");
}

void OutputGuard::note_begun() {
  if (std::exchange(marks_stdin_, false)) io::set_awaiting_start(io::standard_streams().input, false);
}

bool OutputGuard::writes_files() const {
  const auto is_file = [](const std::string& path) {
    return !io::names_stdout(path) && !ids_of_named_output(path).empty();
  };
  return std::ranges::any_of(outputs_and_errors(), is_file);
}

void OutputGuard::check_downstream() const {
  if (pipes_.empty()) return;
  io::PipeNote note = own_note();
  // The next tool takes over the watch on what is read.
  if (!writes_files() && (note.read.empty() || io::are_read_by_tools(pipes_))) return;
  const io::Downstream downstream = io::await_downstream(pipes_);
  if (downstream.is_broken && writes_files()) {
    const bool writes_stdout = std::ranges::count(pipes_, "-") > 0;
    if (writes_stdout && io::reader_of_pipe(io::standard_streams().output) == io::PipeReader::kGone) {
      throw io::StdoutClosed{};
    }
    throw Failure{"a command after this one has failed, so no file is written"};
  }
  for (const std::string& path : downstream.files_written) {
    if (io::intersect(io::ids_of_output(path), note.read)) {
      throw UsageError{"a command after this one writes to the same file as the pipeline reads"};
    }
    io::refuse_output_below(note.read, path);
  }
  note.verdict = Verdict::kUnknown;
  note.is_finite = false;
  for (const std::string& pipe : downstream.pipes_into_tools) {
    if (std::optional<io::PipeNote> other = io::find_note(pipe)) note.read.merge(other->read);
    io::leave_note(pipe, note);
  }
}

void OutputGuard::await_branches() const {
  if (writes_start_ && (pipes_.size() > 1 || !io::are_read_by_tools(pipes_))) io::await_branches(pipes_);
}

void OutputGuard::check_upstream_status() {
  read_notes();
  for (const auto& [pipe, input] : inputs_) {
    if (!input.note || (input.note->verdict != Verdict::kFailed && input.note->verdict != Verdict::kMisused))
      continue;
    throw Failure{fmt::format("{} was cut: a tool before this one failed", printable(input.label))};
  }
}

bool OutputGuard::follows_misuse() {
  read_notes();
  return std::ranges::any_of(inputs_ | std::views::values, [](const InputPipe& pipe) {
    return pipe.note && pipe.note->verdict == Verdict::kMisused;
  });
}

void OutputGuard::check_empty_input(bool is_vouched_for) {
  read_notes();
  for (const auto& [pipe, input] : inputs_) {
    if (input.note ? input.note->verdict == Verdict::kSound : is_vouched_for) continue;
    verdict_ = Verdict::kUnproven;
    io::answer_empty(pipe);
    const auto kept = std::ranges::find_if(outputs_, holds_data);
    if (kept == outputs_.end() || (settings_.appends && outputs_.size() == 1)) continue;
    throw Failure{fmt::format(
        "a command before this one wrote nothing or rejected everything, and may be wrong, so {} is left as "
        "it is. If that is to be expected, remove the file first",
        printable(*kept))};
  }
}

bool OutputGuard::is_unproven(const InputSpec& input) {
  read_notes();
  const auto is_that = [&](const InputPipe& pipe) {
    return pipe.label == input.label() && pipe.note && pipe.note->verdict == Verdict::kUnproven;
  };
  return std::ranges::any_of(inputs_ | std::views::values, is_that);
}

void OutputGuard::announce(Verdict verdict) {
  verdict_ = verdict;
  leave_notes();
}

bool OutputGuard::shares_errors_file() const {
  return io::intersect(ids_of_named_output(settings_.errors_path), upstream_.error_files);
}

bool reads_only_files(const Settings& settings) {
  return std::ranges::all_of(settings.inputs, [](const InputSpec& input) {
    const std::optional<std::string> pipe = io::pipe_id(input.path, io::standard_streams().input);
    const std::optional<io::PipeNote> note = pipe ? io::find_note(*pipe) : std::nullopt;
    return note ? note->is_finite : !io::can_be_read_only_once(input.path);
  });
}

void announce_on_stdout(Verdict verdict) {
  if (const auto pipe = io::pipe_id("-", io::standard_streams().output))
    io::leave_note(*pipe, {.verdict = verdict});
}

}  // namespace ep::run
