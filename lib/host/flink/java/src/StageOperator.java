package ep.flink;

import ep.flink.Worker.Kind;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.nio.ByteBuffer;
import java.util.TreeMap;
import org.apache.flink.api.common.TaskInfo;
import org.apache.flink.runtime.state.KeyGroupStatePartitionStreamProvider;
import org.apache.flink.runtime.state.KeyedStateCheckpointOutputStream;
import org.apache.flink.runtime.state.StateInitializationContext;
import org.apache.flink.runtime.state.StateSnapshotContext;
import org.apache.flink.streaming.api.operators.AbstractStreamOperator;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;

/**
 * One task of a tool with state. The worker's key groups are Flink's, and are streamed to and from its
 * checkpoints without a copy on the heap.
 */
final class StageOperator
    extends AbstractStreamOperator<byte[]> implements OneInputStreamOperator<byte[], byte[]> {
  private static final long serialVersionUID = 1;

  private final JobSpec job;
  private final JobSpec.Task task;
  private final TreeMap<Long, byte[]> uncommitted = new TreeMap<>();
  private transient Worker worker;

  StageOperator(JobSpec job, JobSpec.Task task) {
    this.job = job;
    this.task = task;
  }

  @Override
  protected boolean isUsingCustomRawKeyedState() {
    return true;
  }

  @Override
  public void initializeState(StateInitializationContext context) throws Exception {
    TaskInfo info = getRuntimeContext().getTaskInfo();
    // The senders have shared out the key groups by the parallelism that was asked for.
    if (info.getNumberOfParallelSubtasks() != job.parallelismOf(task)) {
      throw PipelineFailure.forGood("the cluster has changed the job's parallelism; turn off its adaptive"
          + " scheduler and autoscaler, and rescale with a savepoint");
    }
    worker = new Worker(job, getMetricGroup());
    getContainingTask().getCancelables().registerCloseable(worker);
    worker.call(Kind.PLAN, task.node(), job.parallelism(), job.plan());
    worker.call(Kind.START, info.getIndexOfThisSubtask(), info.getNumberOfParallelSubtasks(), Worker.NOTHING);
    for (KeyGroupStatePartitionStreamProvider group : context.getRawKeyedStateInputs()) {
      DataInputStream in = new DataInputStream(group.getStream());
      job.checkStateDigest(in.readUTF());
      for (int size = in.readInt(); size > 0; size = in.readInt()) {
        worker.call(Kind.RESTORE, 0, 0, in.readNBytes(size));
      }
    }
    worker.call(Kind.OPEN, 0, 0, Worker.NOTHING);
  }

  @Override
  public void processElement(StreamRecord<byte[]> batch) throws Exception {
    worker.call(Kind.BATCH, 0, 0, ByteBuffer.wrap(batch.getValue()).position(Worker.OUTPUT_HEAD),
        bytes -> output.collect(new StreamRecord<>(bytes)));
  }

  @Override
  public void snapshotState(StateSnapshotContext context) throws Exception {
    KeyedStateCheckpointOutputStream groups = context.getRawKeyedOperatorStateOutput();
    DataOutputStream out = new DataOutputStream(groups);
    for (int group : groups.getKeyGroupList()) {
      groups.startNewKeyGroup(group);
      out.writeUTF(job.stateDigest());
      Worker.Reply reply = worker.call(Kind.SAVE, group, 0, ByteBuffer.wrap(Worker.NOTHING), piece -> {
        out.writeInt(piece.length);
        out.write(piece);
      });
      out.writeInt(0);
      if (reply.bytes().length > 0) {
        uncommitted.put(context.getCheckpointId(), reply.bytes());
      }
    }
  }

  @Override
  public void notifyCheckpointComplete(long checkpoint) throws Exception {
    super.notifyCheckpointComplete(checkpoint);
    if (uncommitted.containsKey(checkpoint)) {
      worker.call(Kind.COMMIT, 0, 0, uncommitted.get(checkpoint));
    }
    uncommitted.headMap(checkpoint, true).clear();
  }

  @Override
  public void close() throws Exception {
    if (worker != null) {
      worker.close();
    }
    super.close();
  }
}
