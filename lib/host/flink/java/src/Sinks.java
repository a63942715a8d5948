package ep.flink;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.util.Properties;
import org.apache.flink.api.common.functions.FlatMapFunction;
import org.apache.flink.api.common.serialization.BulkWriter;
import org.apache.flink.connector.base.DeliveryGuarantee;
import org.apache.flink.connector.file.sink.FileSink;
import org.apache.flink.connector.kafka.sink.KafkaRecordSerializationSchema;
import org.apache.flink.connector.kafka.sink.KafkaSink;
import org.apache.flink.core.fs.Path;
import org.apache.flink.streaming.api.functions.sink.filesystem.OutputFileConfig;
import org.apache.flink.streaming.api.functions.sink.filesystem.bucketassigners.BasePathBucketAssigner;
import org.apache.flink.util.Collector;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.header.internals.RecordHeaders;

/** Flink's own sinks, which commit what the workers have made when a checkpoint is complete. */
final class Sinks {
  private Sinks() {}

  static FileSink<byte[]> directory(JobSpec.Directory directory) {
    return FileSink
        .<byte[]>forBulkFormat(new Path(directory.path()),
            out -> {
              out.write(directory.firstLine().getBytes(UTF_8));
              return new PartWriter(directory, out);
            })
        .withBucketAssigner(new BasePathBucketAssigner<>())
        .withOutputFileConfig(new OutputFileConfig("part", ".jsonl"))
        .build();
  }

  /** Flink begins a new part at each checkpoint. */
  private record PartWriter(JobSpec.Directory directory, OutputStream out) implements BulkWriter<byte[]> {
    @Override
    public void addElement(byte[] lines) throws IOException {
      out.write(lines, Worker.OUTPUT_HEAD, lines.length - Worker.OUTPUT_HEAD);
    }

    @Override
    public void flush() {}

    @Override
    public void finish() throws IOException {
      out.write(directory.lastLine().getBytes(UTF_8));
    }
  }

  /** It takes single messages, as {@link Messages} gives them. */
  static KafkaSink<byte[]> topic(JobSpec job, JobSpec.Topic topic) throws IOException {
    Properties settings = ProducerSettings.placeholders(job, topic);
    // Flink asks for an hour, which is more than a broker allows by default.
    settings.putIfAbsent("transaction.timeout.ms", "900000");
    return KafkaSink.<byte[]>builder()
        .setKafkaProducerConfig(settings)
        .setBootstrapServers(topic.brokers())
        .setDeliveryGuarantee(DeliveryGuarantee.EXACTLY_ONCE)
        .setTransactionalIdPrefix("ep-" + job.jobDigest() + "-" + topic.node())
        .setRecordSerializer(new Records(topic.name()))
        .build();
  }

  /** Takes apart a batch of messages, each of which has its size before it. */
  record Messages() implements FlatMapFunction<byte[], byte[]> {
    @Override
    public void flatMap(byte[] batch, Collector<byte[]> out) {
      for (ByteBuffer in = ByteBuffer.wrap(batch).position(Worker.OUTPUT_HEAD); in.hasRemaining();) {
        out.collect(readNullable(in));
      }
    }
  }

  /** Reads what Chain::relay() writes. */
  private record Records(String topic) implements KafkaRecordSerializationSchema<byte[]> {
    @Override
    public ProducerRecord<byte[], byte[]> serialize(byte[] message, KafkaSinkContext context, Long unused) {
      ByteBuffer in = ByteBuffer.wrap(message);
      long timestamp = in.getLong();
      byte[] key = readNullable(in);
      byte[] value = readNullable(in);
      RecordHeaders headers = new RecordHeaders();
      while (in.hasRemaining()) {
        headers.add(new String(readNullable(in), UTF_8), readNullable(in));
      }
      return new ProducerRecord<>(topic, null, timestamp < 0 ? null : timestamp, key, value, headers);
    }
  }

  private static byte[] readNullable(ByteBuffer in) {
    int size = in.getInt();
    if (size < 0) {
      return null;
    }
    byte[] bytes = new byte[size];
    in.get(bytes);
    return bytes;
  }
}
