#include "connect/io/pipe_note.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <cstdlib>
#include <ctime>

#include "connect/io/file.hpp"
#include "core/base/error.hpp"
#include "core/base/state.hpp"

namespace ep::io {
namespace {

constexpr std::string_view kNoteFolder = "/dev/shm";
constexpr std::time_t kNoteLifetimeSeconds = 60;

std::string note_path(std::string_view pipe) {
  return fmt::format("{}/ep-{}-pipe-{}", kNoteFolder, geteuid(), pipe);
}

}  // namespace

std::optional<std::string> pipe_id(const std::string& path, int standard_descriptor) {
  const std::optional<struct stat> status = status_of(names_stdout(path) ? "-" : path, standard_descriptor);
  return status && S_ISFIFO(status->st_mode) ? std::optional{id_of(*status)} : std::nullopt;
}

void leave_note(const std::string& pipe, const PipeNote& note) {
  StateWriter out;
  out.number(static_cast<std::uint64_t>(note.verdict));
  out.flag(note.is_finite);
  out.flag(note.has_start);
  for (const FileIds* ids : {&note.read, &note.written, &note.error_files}) {
    out.number(ids->size());
    for (const std::string& id : *ids) out.text(id);
  }
  std::string draft = note_path("XXXXXX");
  const int descriptor = mkostemp(draft.data(), O_CLOEXEC);
  if (descriptor < 0) return;
  const bool is_whole = write(descriptor, out.bytes().data(), out.bytes().size()) == std::ssize(out.bytes());
  close(descriptor);
  if (!is_whole || rename(draft.c_str(), note_path(pipe).c_str()) != 0) unlink(draft.c_str());
}

std::optional<PipeNote> find_note(const std::string& pipe) {
  const std::string path = note_path(pipe);
  struct stat status{};
  if (lstat(path.c_str(), &status) != 0 || status.st_uid != geteuid()) return std::nullopt;
  try {
    const std::string bytes = read_file(path);
    StateReader in{bytes};
    PipeNote note{.verdict = static_cast<PipeNote::Verdict>(in.index(5)),
                  .is_finite = in.flag(),
                  .has_start = in.flag()};
    for (FileIds* ids : {&note.read, &note.written, &note.error_files}) {
      for (std::size_t count = in.count(); count > 0; --count) ids->emplace(in.text());
    }
    return note;
  } catch (const Failure&) {
    return std::nullopt;
  }
}

void remove_note(const std::string& pipe) { unlink(note_path(pipe).c_str()); }

// The answer is to remove the question, so a tool that is not asked leaves nothing behind.
void ask_whether_empty(const std::string& pipe) { leave_note(pipe + "-empty", {}); }
void answer_empty(const std::string& pipe) { remove_note(pipe + "-empty"); }
bool take_answer_empty(const std::string& pipe) { return unlink(note_path(pipe + "-empty").c_str()) != 0; }

void remove_stale_notes() {
  const std::string prefix = note_path("");
  const std::time_t oldest = std::time(nullptr) - kNoteLifetimeSeconds;
  for (const std::string& path : list_folder(std::string{kNoteFolder})) {
    struct stat status{};
    if (path.starts_with(prefix) && lstat(path.c_str(), &status) == 0 && status.st_mtime < oldest) {
      unlink(path.c_str());
    }
  }
}

}  // namespace ep::io
