#include "host/cli/main.hpp"

#include "connect/io/file.hpp"
#include "connect/io/overlap.hpp"
#include "connect/io/signals.hpp"
#include "core/base/error.hpp"
#include "host/run/loop.hpp"
#include "host/run/output_guard.hpp"

namespace ep::cli {
namespace {

int run_job(run::Job& job, const run::Settings& settings) {
  if (job.report) {
    io::refuse_overlap(run::files_read(settings), std::vector<std::string>{"-"});
    io::File::open_output("-").write(job.report());
    return 0;
  }
  const int status = job.source ? job.source(std::move(job.destination)) : run::run_operator(settings, job);
  return status == 0 && job.status_on_success ? job.status_on_success() : status;
}

}  // namespace

int main(std::unique_ptr<Tool> tool, int argc, char** argv) {
  // Neither is ever destroyed: the system takes a large state back at exit far more quickly than we could.
  static Tool* const kept = tool.release();
  const run::Settings& settings = kept->settings();
  int status = 0;
  try {
    io::reserve_standard_descriptors();
    io::catch_stop_signals();
    static auto* const job = new run::Job{kept->prepare({argv + 1, argv + argc})};
    status = run_job(*job, settings);
  } catch (const io::StdoutClosed&) {
    status = 0;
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
  if (status == run::kExitUsage) run::announce_failure_on_stdout();
  io::die_if_stopped();
  return status;
}

}  // namespace ep::cli
