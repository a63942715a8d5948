// The tools of one worker: the head of its task, and all that follows until a stream leaves the process.
#pragma once

#include <map>

#include "connect/formats/message.hpp"
#include "host/flink/channels.hpp"
#include "host/flink/plan.hpp"
#include "host/flink/shared_scan.hpp"
#include "host/flink/tool_output.hpp"

namespace ep::flink {

class Chain {
 public:
  struct Place {
    std::size_t head = 0;
    std::size_t parallelism = 1;  // Of the job.
    Channels::Sender sender;      // Which of the head's tasks or shards this is.
  };

  // `plan` and `java` outlive it. Throws UsageError or Failure.
  Chain(const Plan& plan, Registry registry, Place place, FrameWriter& java);

  const Place& place() const { return place_; }
  BuiltTool& head() { return *head_; }
  ToolOutput& out() { return *out_; }
  // The head sets it before it writes an event. See batch.hpp.
  Buffer& origin() { return origin_; }
  StreamInfo info_for(const BuiltTool& tool) const;

  // At the end of each request: sends all that is held, the counts, and what the tools have said.
  void flush(std::string_view messages);

 private:
  BuiltTool& build(std::size_t node);
  ToolOutput& output_of(std::size_t node, const BuiltTool& tool, ToolOutput::Links links);
  ToolOutput::Links links_of(std::size_t node);
  ToolOutput::Links links_of_head();
  run::Destination* link_to(const Edge& edge);
  std::unique_ptr<Link> make_link(const Edge& edge);
  bool are_envelopes_used_after(std::size_t node) const;
  void relay(std::size_t node, const formats::Message& message);
  Outlet& outlet(std::size_t node) { return outlets_.try_emplace(node, java_, node, 0).first->second; }
  void send_counts(std::size_t node, ToolOutput& out);

  const Plan& plan_;
  Registry registry_;
  Place place_;
  FrameWriter& java_;

  Buffer origin_;
  Buffer message_;
  std::map<std::size_t, Outlet> outlets_;
  std::multimap<std::size_t, BuiltTool> tools_;
  std::multimap<std::size_t, ToolOutput> outputs_;
  std::vector<std::unique_ptr<Link>> links_;  // Each comes after those that it writes to.
  BuiltTool* head_;
  SharedScan shared_scan_;
  ToolOutput* out_;
};

}  // namespace ep::flink
