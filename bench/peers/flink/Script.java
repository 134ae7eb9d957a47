import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.flink.runtime.jobgraph.JobGraph;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.table.api.TableDescriptor;
import org.apache.flink.table.api.bridge.java.StreamTableEnvironment;
import org.apache.flink.table.types.logical.RowType;

/** Plans inputs.sql and one query, whose output is the view Results. */
final class Script {
  private static final Pattern SETTING = Pattern.compile("SET '(.*)' = '(.*)'");

  private final StreamExecutionEnvironment streams = StreamExecutionEnvironment.createLocalEnvironment(1);
  private final StreamTableEnvironment tables = StreamTableEnvironment.create(streams);
  private final Path folder;

  Script(Path folder) throws IOException {
    this.folder = folder;
    execute("inputs");
  }

  RowType typeOf(String table) {
    return (RowType) tables.from(table).getResolvedSchema().toPhysicalRowDataType().getLogicalType();
  }

  JobGraph plan(String query) throws IOException {
    execute(query);
    tables.createStatementSet()
        .addInsert(TableDescriptor.forConnector("ResultSink").build(), tables.from("Results"))
        .attachAsDataStream();
    return streams.getStreamGraph().getJobGraph();
  }

  private void execute(String name) throws IOException {
    String text = Files.readString(folder.resolve(name + ".sql")).replaceAll("(?m)^--.*$", "");
    for (String statement : text.strip().split(";")) {
      Matcher setting = SETTING.matcher(statement.strip()); // Only Flink's SQL client knows SET.
      if (setting.matches()) {
        tables.getConfig().set(setting.group(1), setting.group(2));
      } else {
        tables.executeSql(statement);
      }
    }
  }
}
