import org.apache.flink.api.connector.sink2.Sink;
import org.apache.flink.api.connector.sink2.SinkWriter;
import org.apache.flink.api.connector.sink2.WriterInitContext;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.configuration.ConfigOptions;
import org.apache.flink.table.connector.ChangelogMode;
import org.apache.flink.table.connector.sink.DynamicTableSink;
import org.apache.flink.table.connector.sink.SinkV2Provider;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.factories.DynamicTableSinkFactory;
import org.apache.flink.table.types.logical.RowType;

/** Drops the results, or in a checked round digests them, and stops the round's clock. */
public final class ResultSink extends Connector implements DynamicTableSinkFactory, DynamicTableSink {
  private static final ConfigOption<Integer> KEY_COLUMNS =
      ConfigOptions.key("results.key-columns").intType().defaultValue(0);

  private RowType type;
  private int keyColumns;

  @Override
  public DynamicTableSink createDynamicTableSink(DynamicTableSinkFactory.Context context) {
    ResultSink sink = new ResultSink();
    sink.type = (RowType) context.getPhysicalRowDataType().getLogicalType();
    sink.keyColumns = context.getConfiguration().get(KEY_COLUMNS);
    return sink;
  }

  @Override
  public DynamicTableSink copy() {
    return this;
  }

  /** As Flink's blackhole does, it spares the query the old row of each update. */
  @Override
  public ChangelogMode getChangelogMode(ChangelogMode requested) {
    return requested.equals(ChangelogMode.insertOnly()) ? requested : ChangelogMode.upsert(false);
  }

  @Override
  public SinkRuntimeProvider getSinkRuntimeProvider(DynamicTableSink.Context context) {
    return SinkV2Provider.of(new Writers(type, keyColumns));
  }

  private record Writers(RowType type, int keyColumns) implements Sink<RowData> {
    @Override
    public SinkWriter<RowData> createWriter(WriterInitContext context) {
      Round.current.digest = new Digest(type, keyColumns);
      return new Writer(Round.current);
    }
  }

  private record Writer(Round round) implements SinkWriter<RowData> {
    @Override
    public void write(RowData row, SinkWriter.Context context) {
      if (round.isChecked) round.digest.add(row);
    }

    @Override
    public void flush(boolean isEndOfInput) {
      if (isEndOfInput) round.end();
    }

    @Override
    public void close() {}
  }
}
