#include "host/flink/worker.hpp"

#include <fmt/format.h>

#include <fcntl.h>
#include <unistd.h>

#include <filesystem>

#include "host/flink/producer_settings.hpp"
#include "host/flink/source_task.hpp"
#include "host/flink/stage_task.hpp"

namespace ep::flink {
namespace {

// The tools must not take the pipes to Java for their stdin and stdout.
io::File take_over(int standard) {
  io::File pipe{fcntl(standard, F_DUPFD_CLOEXEC, 0), "the pipe to Flink"};
  const io::File nothing{open("/dev/null", O_RDWR | O_CLOEXEC), "/dev/null"};
  dup2(nothing.descriptor(), standard);
  pipe.enlarge_pipe();
  return pipe;
}

class Worker {
 public:
  explicit Worker(Registry registry) : registry_(registry) { dup2(messages_.descriptor(), STDERR_FILENO); }

  int serve() {
    try {
      while (const std::optional<Frame> request = requests_.read()) answer(*request);
      return 0;
    } catch (const std::bad_alloc&) {
      java_.write({.kind = Frame::Kind::kFailed, .bytes = "out of memory"});
    } catch (const std::exception& error) {
      const bool is_mistake = dynamic_cast<const UsageError*>(&error) != nullptr || plan_.shared.strict;
      java_.write({Frame::Kind::kFailed, is_mistake ? 1U : 0U, 0, error.what()});
    }
    return run::kExitFailed;
  }

 private:
  void answer(const Frame& request) {
    result_.clear();
    std::size_t outcome = 0;
    switch (request.kind) {
      case Frame::Kind::kPlan: take_plan(request); break;
      case Frame::Kind::kStart: start(request); break;
      case Frame::Kind::kRestore:
        source_ ? source_->restore(request.bytes) : stage().restore(request.bytes);
        break;
      case Frame::Kind::kOpen: source_ ? source_->open() : stage().open(); break;
      case Frame::Kind::kRead: outcome = read(); break;
      case Frame::Kind::kBatch: stage().take(request.bytes); break;
      case Frame::Kind::kSave: save(request.first); break;
      case Frame::Kind::kCommit: commit(request.bytes); break;
      case Frame::Kind::kSettings: list_settings(); break;
      default: StateReader::fail();
    }
    // Flink takes output only while it has records to process, so messages wait for that.
    if (request.kind == Frame::Kind::kRead || request.kind == Frame::Kind::kBatch) {
      const std::string messages = messages_.take();
      if (!messages.empty()) java_.write({.kind = Frame::Kind::kLog, .bytes = messages});
      chain_.value().flush(messages);
    }
    java_.write({Frame::Kind::kDone, outcome, 0, result_.view()});
  }

  void take_plan(const Frame& request) {
    plan_ = Plan::restore(request.bytes);
    place_ = {.head = request.first, .parallelism = request.second};
    // A pipeline that names no file needs no such folder, and one that does will say which is missing.
    std::error_code ignored;
    std::filesystem::current_path(plan_.folder, ignored);
  }

  void start(const Frame& request) {
    const Node::Role role = plan_.nodes.at(place_.head).role;
    place_.sender = {request.first, request.second, role == Node::Role::kSource};
    Chain& chain = chain_.emplace(plan_, registry_, place_, java_);
    if (role == Node::Role::kSource) {
      source_.emplace(chain);
    } else if (role == Node::Role::kReceipt) {
      stage_ = make_receipt_task(chain, plan_);
    } else {
      stage_ = role == Node::Role::kKeyed ? make_keyed_task(chain) : make_unkeyed_task(chain);
    }
  }

  void save(std::size_t key_group) {
    if (source_) return result_.append(source_->save());
    stage().save(key_group, java_);
    StateWriter prepared;
    stage().prepare_commit(prepared);
    result_.append(prepared.bytes());
  }

  void commit(std::string_view saved) {
    StateReader prepared{saved};
    source_ ? source_->commit(saved) : stage().commit(prepared);
  }

  StageTask& stage() {
    if (!stage_) StateReader::fail();
    return *stage_;
  }

  std::size_t read() {
    const ReadResult result = source_.value().read();
    const EventTime progress = std::clamp(chain_.value().out().progress(), kFirstTime, kLastTime);
    append_big_endian(
        result_,
        std::int64_t{std::chrono::floor<std::chrono::milliseconds>(progress).time_since_epoch().count()});
    return static_cast<std::size_t>(result);
  }

  void list_settings() {
    const std::vector<std::string>& words = plan_.nodes.at(place_.head).words;
    BuiltTool sink{registry_, words.front(), plan_.shared};
    sink.prepare(words);
    for (const auto& [name, value] : producer_settings(sink)) {
      result_.append(fmt::format("{0}{2}{1}{2}", name, value, '\0'));
    }
  }

  Registry registry_;
  FrameReader requests_{take_over(STDIN_FILENO)};
  FrameWriter java_{take_over(STDOUT_FILENO)};
  CapturedFile messages_;
  Buffer result_;

  Plan plan_;
  Chain::Place place_;
  std::optional<Chain> chain_;
  std::optional<SourceTask> source_;
  std::unique_ptr<StageTask> stage_;
};

}  // namespace

int serve(Registry registry) { return Worker{registry}.serve(); }

}  // namespace ep::flink
