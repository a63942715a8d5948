package ep.flink;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import java.io.File;
import java.net.URI;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeoutException;
import org.apache.flink.api.common.JobID;
import org.apache.flink.api.common.JobStatus;
import org.apache.flink.client.deployment.ClusterClientJobClientAdapter;
import org.apache.flink.client.program.rest.RestClusterClient;
import org.apache.flink.configuration.CheckpointingOptions;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.CoreOptions;
import org.apache.flink.configuration.DeploymentOptions;
import org.apache.flink.configuration.GlobalConfiguration;
import org.apache.flink.configuration.HighAvailabilityOptions;
import org.apache.flink.configuration.JobManagerOptions;
import org.apache.flink.configuration.RestOptions;
import org.apache.flink.configuration.SecurityOptions;
import org.apache.flink.configuration.TaskManagerOptions;
import org.apache.flink.core.execution.JobClient;
import org.apache.flink.core.fs.FileSystem;
import org.apache.flink.core.plugin.PluginUtils;
import org.apache.flink.runtime.execution.ExecutionState;
import org.apache.flink.runtime.minicluster.MiniCluster;
import org.apache.flink.runtime.minicluster.MiniClusterConfiguration;
import org.apache.flink.runtime.rest.messages.ClusterConfigurationInfoHeaders;
import org.apache.flink.runtime.rest.messages.EmptyMessageParameters;
import org.apache.flink.runtime.rest.messages.EmptyRequestBody;
import org.apache.flink.runtime.rest.messages.JobExceptionsHeaders;
import org.apache.flink.runtime.rest.messages.JobExceptionsInfoWithHistory.RootExceptionInfo;
import org.apache.flink.runtime.rest.messages.job.JobExceptionsMessageParameters;
import org.apache.flink.util.ExceptionUtils;

/** The JobManager that a job goes to. For `--flink local`, it runs in this process. */
final class Cluster {
  private final Configuration configuration = loadConfiguration();
  private final RestClusterClient<String> rest;
  private final int freeSlots;
  private MiniCluster embedded;

  Cluster(JobSpec job) throws Exception {
    FileSystem.initialize(configuration, PluginUtils.createPluginManagerFromRootFolder(configuration));
    URI url = job.cluster().equals("local") ? startEmbedded(job) : URI.create(job.cluster());
    if (url.getHost() == null || url.getUserInfo() != null || url.getPath().length() > 1) {
      throw new PipelineFailure("--flink takes a host and a port, and no more, as in http://flink:8081");
    }
    boolean isSecure = url.getScheme().equals("https");
    configuration.set(DeploymentOptions.TARGET, "remote")
        .set(HighAvailabilityOptions.HA_MODE, "NONE")
        .set(JobManagerOptions.ADDRESS, url.getHost())
        .set(RestOptions.ADDRESS, url.getHost())
        .set(RestOptions.PORT,
            url.getPort() >= 0 ? url.getPort()
                : isSecure     ? 443
                               : 80)
        .set(SecurityOptions.SSL_REST_ENABLED, isSecure);
    freeSlots = countFreeSlots(url);
    rest = new RestClusterClient<>(configuration, "ep") {
      /** A JobClient calls this after each request. It lasts as long as the process does. */
      @Override
      public void close() {}
    };
  }

  /** As `flink run` has it, for the sake of TLS and of file systems such as S3. */
  private static Configuration loadConfiguration() {
    String folder = System.getenv().getOrDefault("FLINK_CONF_DIR", System.getenv("FLINK_HOME") + "/conf");
    return new File(folder, GlobalConfiguration.getFlinkConfFilename()).exists()
        ? GlobalConfiguration.loadConfiguration(folder)
        : new Configuration();
  }

  private URI startEmbedded(JobSpec job) throws Exception {
    Configuration own =
        new Configuration().set(RestOptions.BIND_PORT, "0").set(RestOptions.ADDRESS, "127.0.0.1");
    // The job's classes are on our class path too, and must not be loaded twice.
    own.set(CoreOptions.CLASSLOADER_RESOLVE_ORDER, "parent-first");
    embedded = new MiniCluster(new MiniClusterConfiguration.Builder()
            .setConfiguration(own)
            .setCommonBindAddress("127.0.0.1")
            .setNumSlotsPerTaskManager(
                job.parallelism() > 0 ? job.parallelism() : Runtime.getRuntime().availableProcessors())
            .build());
    embedded.start();
    return embedded.getRestAddress().get();
  }

  /** This first request is not tried again for long, so that a wrong address shows soon. */
  private int countFreeSlots(URI url) throws Exception {
    Configuration impatient = new Configuration(configuration)
                                  .set(RestOptions.RETRY_MAX_ATTEMPTS, 2)
                                  .set(RestOptions.RETRY_DELAY, Duration.ofMillis(500));
    try (RestClusterClient<String> client = new RestClusterClient<>(impatient, "ep")) {
      return client.getClusterOverview().get(30, SECONDS).getNumSlotsAvailable();
    } catch (ExecutionException | TimeoutException e) {
      throw new PipelineFailure("cannot reach Flink at " + url + " ("
          + PipelineFailure.explain(ExceptionUtils.stringifyException(e))
          + "); check that the JobManager runs, and that this is the address of its web interface");
    }
  }

  /** A copy, which says how to reach the cluster. */
  Configuration configuration() { return new Configuration(configuration); }

  /**
   * Flink's own would start new threads for each request. Its collector asks for the status and then for
   * results ten times a second, and {@code pause} slows that down.
   */
  JobClient clientOf(JobID id, Duration pause) {
    return new ClusterClientJobClientAdapter<>(() -> rest, id, getClass().getClassLoader()) {
      @Override
      public CompletableFuture<JobStatus> getJobStatus() {
        return new CompletableFuture<Void>()
            .completeOnTimeout(null, pause.toMillis(), MILLISECONDS)
            .thenCompose(paused -> super.getJobStatus());
      }
    };
  }

  int freeSlots() {
    return embedded == null ? freeSlots : embedded.getConfiguration().get(TaskManagerOptions.NUM_TASK_SLOTS);
  }

  /** Where the cluster keeps checkpoints if a job does not say, or null. */
  String checkpointDirectory() throws Exception {
    return rest
        .sendRequest(ClusterConfigurationInfoHeaders.getInstance(), EmptyMessageParameters.getInstance(),
            EmptyRequestBody.getInstance())
        .get()
        .stream()
        .filter(entry
            -> List.of(CheckpointingOptions.CHECKPOINTS_DIRECTORY.key(), "state.checkpoints.dir")
                .contains(entry.getKey()))
        .map(entry -> entry.getValue())
        .findFirst()
        .orElse(null);
  }

  /** The id of the job of that name that has not ended, or null. */
  JobID findRunning(String name) throws Exception {
    return rest.listJobs()
        .get()
        .stream()
        .filter(job -> job.getJobName().equals(name) && !job.getJobState().isGloballyTerminalState())
        .map(job -> job.getJobId())
        .findFirst()
        .orElse(null);
  }

  /** Whether every task of the job has started, so that its tools are built and its state is restored. */
  boolean isRunning(JobID id) throws Exception {
    return rest.getJobDetails(id).get().getJobVertexInfos().stream().allMatch(vertex
        -> List.of(ExecutionState.RUNNING, ExecutionState.FINISHED).contains(vertex.getExecutionState()));
  }

  /** Newest first. */
  List<RootExceptionInfo> failuresOf(JobID id) throws Exception {
    JobExceptionsMessageParameters parameters = new JobExceptionsMessageParameters();
    parameters.jobPathParameter.resolve(id);
    return rest.sendRequest(JobExceptionsHeaders.getInstance(), parameters, EmptyRequestBody.getInstance())
        .get()
        .getExceptionHistory()
        .getEntries();
  }

  void close() throws Exception {
    if (embedded != null) {
      embedded.close();
    }
  }
}
