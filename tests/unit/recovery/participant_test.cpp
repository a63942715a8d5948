#include "host/recovery/participant.hpp"

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <future>

#include "core/base/error.hpp"
#include "host/recovery/sink_checkpoints.hpp"
#include "support/catch.hpp"

namespace ep::recovery {
namespace {

using Chunks = std::vector<std::string>;
using Numbers = std::vector<std::uint64_t>;

// A tool and its sink in a scratch directory.
struct TwoTools {
  TwoTools() {
    REQUIRE(mkdtemp(path.data()) != nullptr);
    restart(0);
  }
  TwoTools(const TwoTools&) = delete;
  ~TwoTools() {
    sink.reset();
    tool.reset();
    std::filesystem::remove_all(path);
  }

  void restart(std::uint64_t id) {
    sink.reset();
    tool.emplace(Options{.directory = path, .command = "ep-tool"}, CheckpointOrigin{}).resume(id);
    sink.emplace(Options{.directory = path, .command = "ep-sink"}, tool->origin());
    if (!sink->resumed()) save_at_sink(id);
  }
  void save_at_sink(std::uint64_t id) {
    sink->save(id, "state", nullptr);
    sink->wait_until_saved();
  }
  void save_at_tool(std::uint64_t id) {
    tool->save({.id = id});
    tool->wait_until_saved();
  }
  void complete(std::uint64_t id) {
    save_at_tool(id);
    save_at_sink(id);
  }
  std::uint64_t newest_complete() const { return tool->directory().newest_complete(tool->pipeline()); }
  Chunks replay() {
    Chunks chunks;
    tool->log().replay([&](std::string_view chunk) { chunks.emplace_back(chunk); });
    return chunks;
  }

  std::string path = std::filesystem::temp_directory_path() / "ep-recovery-XXXXXX";
  std::optional<Participant> tool;
  std::optional<SinkCheckpoints> sink;
};

TEST_CASE_METHOD(TwoTools, "saving does not wait for the disk, and a checkpoint is complete only after it") {
  complete(1);
  std::promise<void> disk;
  tool->save({.id = 2}, [&] { disk.get_future().wait(); });
  tool->save({.id = 3});
  save_at_sink(2);
  CHECK(newest_complete() == 1);
  CHECK(tool->folder().ids() == Numbers{1});
  disk.set_value();
  tool->wait_until_saved();
  CHECK(newest_complete() == 2);
}

TEST_CASE_METHOD(TwoTools, "a last checkpoint stands for later ones only until its tool runs again") {
  tool->save({.id = 1, .last = true});
  save_at_sink(5);
  CHECK(newest_complete() == 5);
  restart(5);
  tool->save({.id = 6});
  CHECK(tool->folder().ids() == Numbers{1, 6});
}

TEST_CASE_METHOD(TwoTools, "a failure in the background stops every later checkpoint") {
  tool->save({.id = 1}, [] { throw Failure{"no space"}; });
  CHECK_THROWS_WITH(tool->wait_until_saved(), test::contains("checkpoint 1 is not saved"));
  CHECK_THROWS_AS(tool->save({.id = 2}), Failure);
  CHECK(tool->folder().ids().empty());
}

TEST_CASE_METHOD(TwoTools, "a resumed log loses what came after the checkpoint") {
  tool->log().append("a");
  tool->log().start_segment();
  tool->log().append("b");
  complete(1);
  tool->log().append("lost");
  tool->log().start_segment();
  tool->log().drop_earlier_segments();
  tool->log().append("lost too");
  save_at_tool(2);
  restart(1);
  CHECK(replay() == Chunks{"a", "b"});
  tool->log().append("c");
  tool->log().start_segment();
  complete(2);
  restart(2);
  CHECK(replay() == Chunks{"a", "b", "c"});
}

TEST_CASE_METHOD(TwoTools, "dropped segments go only once a checkpoint without them is complete") {
  tool->log().append("old");
  complete(1);
  tool->log().start_segment();
  tool->log().append("new");
  tool->log().drop_earlier_segments();
  save_at_tool(2);
  save_at_sink(1);
  CHECK(tool->folder().segments() == Numbers{1, 2});
  save_at_sink(2);
  CHECK(tool->folder().segments() == Numbers{2});
  restart(2);
  CHECK(replay() == Chunks{"new"});
}

TEST_CASE_METHOD(TwoTools, "any damage to a log is reported") {
  tool->log().append("chunk");
  complete(1);
  const std::string segment = tool->folder().segment_path(1);
  const std::string sound = io::read_file(segment);
  const auto resume_from = [&](const std::string& bytes) {
    std::ofstream{segment} << bytes;
    restart(1);
    return replay();
  };
  for (std::size_t i = 0; i < sound.size(); ++i) {
    std::string flipped = sound;
    flipped[i] ^= 1;
    CHECK_THROWS_WITH(resume_from(flipped), test::contains("1.log is damaged"));
    CHECK_THROWS_WITH(resume_from(sound.substr(0, i)), test::contains("1.log is damaged"));
  }
  CHECK(resume_from(sound) == Chunks{"chunk"});
}

}  // namespace
}  // namespace ep::recovery
