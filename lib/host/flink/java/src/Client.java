package ep.flink;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.SECONDS;

import java.io.BufferedOutputStream;
import java.io.BufferedReader;
import java.io.DataOutputStream;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStreamReader;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import org.apache.flink.api.common.JobStatus;
import org.apache.flink.core.execution.JobClient;
import org.apache.flink.core.execution.SavepointFormatType;
import org.apache.flink.runtime.rest.messages.JobExceptionsInfoWithHistory.RootExceptionInfo;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.operators.collect.CollectResultIterator;
import org.apache.flink.util.ExceptionUtils;
import org.apache.flink.util.function.ThrowingRunnable;

/**
 * Submits a job for ep-run, and follows it. Its stdin has the job on one line, and then "stop" after Ctrl-C,
 * and closes if ep-run goes away. Its stdout has frames, as in connection.hpp.
 */
public final class Client {
  private static final int EXIT_FAILED = 1;
  private static final int EXIT_STOPPED = 5;
  private static final int SAVEPOINT_ATTEMPTS = 10;

  private final BufferedReader commands = new BufferedReader(new InputStreamReader(System.in, UTF_8));
  private final DataOutputStream frames =
      new DataOutputStream(new BufferedOutputStream(new FileOutputStream(FileDescriptor.out)));
  private JobSpec job;
  private Cluster cluster;
  private JobClient running;
  private volatile CompletableFuture<String> savepoint;
  private volatile boolean isStopping;

  private Client() {}

  /** The only argument is the path of the jar that holds this class. */
  public static void main(String[] arguments) {
    System.setOut(System.err);
    int status = EXIT_FAILED;
    try {
      status = new Client().run(arguments[0]);
    } catch (Exception e) {
      say(explain(e));
    } catch (LinkageError e) {
      say("FLINK_HOME does not hold a whole distribution of Flink 2.1: " + e);
    }
    System.exit(status);
  }

  static void say(String message) { System.err.println("ep-run: " + message); }

  private static String explain(Throwable failure) {
    return PipelineFailure.explain(ExceptionUtils.stringifyException(failure));
  }

  private int run(String jar) throws Exception {
    JobSpec asked = JobSpec.parse(commands.readLine());
    cluster = new Cluster(asked);
    try {
      job = Submission.check(asked, cluster);
      StreamExecutionEnvironment environment =
          new StreamExecutionEnvironment(Submission.configure(job, cluster, jar));
      Topology topology = new Topology(job, environment);
      CollectResultIterator<byte[]> results = job.caller() == null ? null : topology.collectForCaller();
      if (commands.ready()) {
        return EXIT_STOPPED;
      }
      // Messages alone are few, and in no hurry.
      Duration pause = Duration.ofMillis(results == null || job.printsResults() ? 0 : 500);
      running = cluster.clientOf(environment.executeAsync(Submission.nameOf(job)).getJobID(), pause);
      return results == null ? detach() : follow(results);
    } finally {
      cluster.close();
    }
  }

  /** Waits until the tasks run, since nobody will be there to see them fail. */
  private int detach() throws Exception {
    while (true) {
      boolean isRunning = cluster.isRunning(running.getJobID());
      List<RootExceptionInfo> failures = cluster.failuresOf(running.getJobID());
      if (!failures.isEmpty()) {
        running.cancel().exceptionally(hasEnded -> null).get();
        throw new PipelineFailure(PipelineFailure.explain(failures.get(0).getStacktrace()));
      }
      if (isRunning || commands.ready() || running.getJobStatus().get().isGloballyTerminalState()) {
        send(Worker.Kind.DONE, (running.getJobID() + "\n").getBytes(UTF_8), 0);
        return 0;
      }
      Thread.sleep(200);
    }
  }

  private int follow(CollectResultIterator<byte[]> results) throws Exception {
    if (job.live()) {
      say("running as job " + running.getJobID() + "; Ctrl-C stops it with a savepoint");
    }
    inBackground(this::obey);
    inBackground(this::tellOfRestarts);
    results.setJobClient(running);
    try {
      while (results.hasNext()) {
        send(Worker.Kind.OUTPUT, results.next(), Worker.OUTPUT_HEAD);
      }
    } catch (IOException | RuntimeException e) {
      running.cancel().exceptionally(hasEnded -> null).get();
      if (e instanceof IOException) {
        return 0; // Nobody reads the results any more.
      }
      awaitEnd();
      throw e;
    }
    return awaitEnd();
  }

  private int awaitEnd() throws Exception {
    try {
      running.getJobExecutionResult().get();
    } catch (ExecutionException e) {
      if (running.getJobStatus().get() != JobStatus.CANCELED) {
        throw e;
      }
      if (!isStopping) {
        throw new PipelineFailure("job " + running.getJobID() + " was cancelled");
      }
      return EXIT_STOPPED;
    }
    if (savepoint != null && savepoint.exceptionally(failure -> null).get() != null) {
      say("stopped; to go on, add --savepoint " + savepoint.get());
      return EXIT_STOPPED;
    }
    if (job.live()) {
      say("job " + running.getJobID() + " was stopped through Flink");
      return EXIT_STOPPED;
    }
    return 0;
  }

  private void obey() throws Exception {
    if (commands.readLine() != null && job.checkpoints() != null) {
      isStopping = true;
      savepoint = stopWithSavepoint(SAVEPOINT_ATTEMPTS);
      savepoint.exceptionally(failure -> {
        say("no savepoint could be taken, so the job is cancelled, and its last checkpoint is kept: "
            + explain(failure));
        running.cancel();
        return null;
      });
      return;
    }
    isStopping = true;
    running.cancel();
  }

  /** Flink cannot take one while a task is starting, or at the moment when one finishes. */
  private CompletableFuture<String> stopWithSavepoint(int attempts) {
    CompletableFuture<String> path =
        running.stopWithSavepoint(false, job.checkpoints(), SavepointFormatType.CANONICAL);
    if (attempts == 1) {
      return path;
    }
    return path.exceptionallyComposeAsync(
        failure -> stopWithSavepoint(attempts - 1), CompletableFuture.delayedExecutor(2, SECONDS));
  }

  private void tellOfRestarts() throws Exception {
    for (long told = 0;; Thread.sleep(1000)) {
      List<RootExceptionInfo> failures = cluster.failuresOf(running.getJobID());
      if (!failures.isEmpty() && failures.get(0).getTimestamp() > told
          && List.of(JobStatus.RUNNING, JobStatus.RESTARTING).contains(running.getJobStatus().get())) {
        told = failures.get(0).getTimestamp();
        say("the job restarts from its last checkpoint: "
            + PipelineFailure.explain(failures.get(0).getStacktrace()));
      }
    }
  }

  private void send(Worker.Kind kind, byte[] bytes, int offset) throws IOException {
    for (int number : new int[] {kind.ordinal(), 0, 0, bytes.length - offset}) {
      frames.writeInt(number);
    }
    frames.write(bytes, offset, bytes.length - offset);
    frames.flush();
  }

  /** If the cluster goes away, these fail quietly, and the main thread says why. */
  private static void inBackground(ThrowingRunnable<Exception> work) {
    CompletableFuture.runAsync(ThrowingRunnable.unchecked(work), task -> new Thread(task).start());
  }
}
