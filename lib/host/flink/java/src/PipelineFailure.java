package ep.flink;

import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.flink.runtime.execution.SuppressRestartsException;

/** A failure whose message is meant for the user. */
final class PipelineFailure extends RuntimeException {
  private static final long serialVersionUID = 1;
  private static final Pattern OURS = Pattern.compile("(?:[\\w.]*PipelineFailure: )+((?s).*?)\n\tat ");
  private static final Pattern CAUSE = Pattern.compile("(?m)^(?:Caused by: )?([\\w.$]+(?:: .*)?)$");

  PipelineFailure(String message) { super(message); }

  /** For a failure that no restart would mend. */
  static RuntimeException forGood(String message) {
    return new SuppressRestartsException(new PipelineFailure(message));
  }

  /** Flink hands failures back as text. Gives our message in it, or else the root cause. */
  static String explain(String stackTrace) {
    Matcher ours = OURS.matcher(stackTrace);
    if (ours.find()) {
      return ours.group(1);
    }
    String cause = stackTrace;
    for (Matcher found = CAUSE.matcher(stackTrace); found.find();) {
      cause = found.group(1);
    }
    return cause;
  }
}
