import java.io.IOException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Locale;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.flink.api.common.JobID;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.MemorySize;
import org.apache.flink.configuration.TaskManagerOptions;
import org.apache.flink.runtime.jobgraph.JobGraph;
import org.apache.flink.runtime.minicluster.MiniCluster;
import org.apache.flink.runtime.minicluster.MiniClusterConfiguration;
import org.apache.flink.table.data.RowData;

/** usage: Nexmark QUERY_FOLDER EVENT_FOLDER QUERY... Runs each in this process, and prints a line of JSON. */
public final class Nexmark {
  private static final int LEAST_ROUNDS = 3;
  private static final int MOST_ROUNDS = 6;
  private static final double SECONDS_WORTH_REPEATING = 5;

  private Nexmark() {}

  public static void main(String[] arguments) throws Exception {
    Path queries = Path.of(arguments[0]);
    load(new Script(queries), Path.of(arguments[1]));
    MiniCluster cluster = newCluster();
    try {
      cluster.start();
      for (String query : Arrays.copyOfRange(arguments, 2, arguments.length)) {
        measure(cluster, query, new Script(queries).plan(query));
      }
    } finally {
      cluster.close();
    }
  }

  private static void load(Script script, Path folder) throws IOException {
    EventSource.events = new Events(folder, script.typeOf("Events"));
    try (Stream<RowData> labels = CsvRows.read(folder.resolve("labels.csv"), script.typeOf("Labels"))) {
      LabelSource.labelsById = labels.collect(Collectors.groupingBy(label -> label.getLong(0)));
    }
  }

  private static MiniCluster newCluster() {
    Configuration settings = new Configuration().set(TaskManagerOptions.MANAGED_MEMORY_SIZE, MemorySize.parse("512m"));
    return new MiniCluster(
        new MiniClusterConfiguration.Builder()
            .setConfiguration(settings)
            .setCommonBindAddress("localhost")
            .withRandomPorts()
            .build());
  }

  /** The checked round is also the warm-up. A short query gets more rounds, for the JIT to finish in. */
  private static void measure(MiniCluster cluster, String query, JobGraph job) throws Exception {
    Digest digest = run(cluster, job, true).digest;
    long rows = digest.rows();
    long checksum = digest.checksum();
    double fastest = Double.POSITIVE_INFINITY;
    double spent = 0;
    for (int i = 0; i < LEAST_ROUNDS || (i < MOST_ROUNDS && spent < SECONDS_WORTH_REPEATING); i++) {
      double seconds = run(cluster, job, false).cpuSeconds();
      fastest = Math.min(fastest, seconds);
      spent += seconds;
    }
    if (fastest == 0) throw new IllegalArgumentException("too few events to time " + query);
    System.out.printf(
        Locale.ROOT,
        "{\"workload\":\"nexmark-%s\",\"events_per_second\":%.0f,\"standing_rows\":%d,\"standing_checksum\":%d}%n",
        query, EventSource.events.count() / fastest, rows, checksum);
  }

  private static Round run(MiniCluster cluster, JobGraph job, boolean isChecked) throws Exception {
    Round round = new Round(isChecked);
    Round.current = round;
    System.gc(); // A round does not pay for the state of the one before.
    job.setJobID(new JobID());
    cluster.executeJobBlocking(job);
    return round;
  }
}
