#include "host/cli/main.hpp"

#include <unistd.h>

#include "connect/io/file.hpp"
#include "connect/io/overlap.hpp"
#include "connect/io/signals.hpp"
#include "core/base/error.hpp"
#include "host/metrics/server.hpp"
#include "host/run/loop.hpp"
#include "host/run/output_guard.hpp"

namespace ep::cli {
namespace {

int run_prepared(run::Job& job, const run::Settings& settings) {
  if (job.report) {
    io::refuse_overlap(run::files_read(settings), std::vector<std::string>{"-"});
    io::File::open_output("-").write(job.report());
    return 0;
  }
  if (settings.metrics) settings.metrics->listen();
  const int status = job.source ? job.source(std::move(job.destination)) : run::run_operator(settings, job);
  return status == 0 && job.status_on_success ? job.status_on_success() : status;
}

}  // namespace

int run_job(const run::Settings& settings, const std::function<run::Job&()>& prepare) {
  using Verdict = io::PipeNote::Verdict;
  int status = 0;
  try {
    return run_prepared(prepare(), settings);
  } catch (const io::StdoutClosed&) {
    return 0;
  } catch (const UsageError& error) {
    say(settings, error.what());
    status = run::kExitUsage;
  } catch (const std::bad_alloc&) {
    say(settings, "out of memory");
    status = run::kExitFailed;
  } catch (const std::exception& error) {
    say(settings, error.what());
    status = run::kExitFailed;
  }
  run::announce_on_stdout(status == run::kExitUsage ? Verdict::kMisused : Verdict::kFailed);
  return status;
}

int main(std::unique_ptr<Tool> tool, int argc, char** argv) {
  run::Job job;
  const int status = run_job(tool->settings(), [&]() -> run::Job& {
    io::reserve_standard_descriptors();
    io::catch_stop_signals();
    return job = tool->prepare({argv + 1, argv + argc});
  });
  io::die_if_stopped();
  _exit(status);
}

}  // namespace ep::cli
