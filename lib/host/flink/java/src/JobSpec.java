package ep.flink;

import java.io.IOException;
import java.io.Serializable;
import java.util.List;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.ObjectMapper;

/**
 * What job_spec.cpp says about a job. Only the workers can read the plan.
 *
 * @param caller the node of the ep-run that follows the job, or null if the job is detached
 * @param printsResults whether the caller gets events too, and not only messages
 * @param stateDigest stands for the tools whose state a savepoint holds
 * @param jobDigest stands for the whole pipeline
 */
record JobSpec(String cluster, String name, byte[] plan, String program, int parallelism, int shards,
    boolean live, String checkpoints, long checkpointMillis, String savepoint, String stateDigest,
    String jobDigest, Integer caller, boolean printsResults, List<Task> tasks, List<Topic> topics,
    List<Directory> directories) implements Serializable {
  /** A source or a tool with state, and the nodes that its worker writes to. */
  record Task(int node, String name, boolean source, boolean single, List<Integer> outlets)
      implements Serializable {}

  /** It has only the names of the producer's settings, since their values may be secret. */
  record Topic(int node, String name, String brokers, List<String> settings) implements Serializable {}

  /** The two lines, which may be empty, are those of each part file. */
  record Directory(int node, String path, boolean appends, String firstLine, String lastLine)
      implements Serializable {}

  static JobSpec parse(String json) throws IOException {
    return new ObjectMapper().readValue(json, JobSpec.class);
  }

  String json() throws IOException { return new ObjectMapper().writeValueAsString(this); }

  /** Settles what depends on the cluster. */
  JobSpec with(int chosenParallelism, String chosenCheckpoints) {
    return new JobSpec(cluster, name, plan, program, chosenParallelism,
        shards > 0 ? shards : chosenParallelism, live, chosenCheckpoints, checkpointMillis, savepoint,
        stateDigest, jobDigest, caller, printsResults, tasks, topics, directories);
  }

  int parallelismOf(Task task) { return task.single() ? 1 : parallelism; }

  void checkStateDigest(String saved) {
    if (!saved.equals(stateDigest)) {
      throw PipelineFailure.forGood("the savepoint was taken with other sources, with other options or rules"
          + " for a tool with state, or by a finite job that used other properties; restore those, or"
          + " start without --savepoint");
    }
  }
}
