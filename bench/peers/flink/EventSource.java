import java.util.Collection;
import org.apache.flink.api.connector.source.Boundedness;
import org.apache.flink.api.connector.source.Source;
import org.apache.flink.api.connector.source.SourceReader;
import org.apache.flink.api.connector.source.SourceReaderContext;
import org.apache.flink.api.connector.source.SplitEnumerator;
import org.apache.flink.api.connector.source.SplitEnumeratorContext;
import org.apache.flink.api.connector.source.lib.NumberSequenceSource;
import org.apache.flink.api.connector.source.lib.NumberSequenceSource.NumberSequenceSplit;
import org.apache.flink.api.connector.source.lib.util.IteratorSourceReaderBase;
import org.apache.flink.core.io.SimpleVersionedSerializer;
import org.apache.flink.table.connector.ChangelogMode;
import org.apache.flink.table.connector.source.DynamicTableSource;
import org.apache.flink.table.connector.source.ScanTableSource;
import org.apache.flink.table.connector.source.SourceProvider;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.factories.DynamicTableSourceFactory;
import org.apache.flink.util.NumberSequenceIterator;

/** Hands out the events from memory, and starts the round's clock. */
public final class EventSource extends Connector implements DynamicTableSourceFactory, ScanTableSource {
  static volatile Events events;

  @Override
  public DynamicTableSource createDynamicTableSource(DynamicTableSourceFactory.Context context) {
    return this;
  }

  @Override
  public DynamicTableSource copy() {
    return this;
  }

  @Override
  public ChangelogMode getChangelogMode() {
    return ChangelogMode.insertOnly();
  }

  @Override
  public ScanRuntimeProvider getScanRuntimeProvider(ScanContext context) {
    return SourceProvider.of(new ByIndex(new NumberSequenceSource(0, events.count() - 1)));
  }

  @SuppressWarnings("try") // The base class declares that close() throws Exception.
  private static final class Reader
      extends IteratorSourceReaderBase<Long, RowData, NumberSequenceIterator, NumberSequenceSplit> {
    private final Events rows = events;

    Reader(SourceReaderContext context) {
      super(context);
    }

    @Override
    protected RowData convert(Long index) {
      if (index == 0) Round.current.start();
      return rows.row(index.intValue());
    }
  }

  private record ByIndex(NumberSequenceSource indexes)
      implements Source<RowData, NumberSequenceSplit, Collection<NumberSequenceSplit>> {
    @Override
    public SourceReader<RowData, NumberSequenceSplit> createReader(SourceReaderContext context)
        throws InterruptedException {
      Thread.sleep(200); // The other tasks open meanwhile, outside the timed part.
      return new Reader(context);
    }

    @Override
    public Boundedness getBoundedness() {
      return indexes.getBoundedness();
    }

    @Override
    public SplitEnumerator<NumberSequenceSplit, Collection<NumberSequenceSplit>> createEnumerator(
        SplitEnumeratorContext<NumberSequenceSplit> context) {
      return indexes.createEnumerator(context);
    }

    @Override
    public SplitEnumerator<NumberSequenceSplit, Collection<NumberSequenceSplit>> restoreEnumerator(
        SplitEnumeratorContext<NumberSequenceSplit> context, Collection<NumberSequenceSplit> splits) {
      return indexes.restoreEnumerator(context, splits);
    }

    @Override
    public SimpleVersionedSerializer<NumberSequenceSplit> getSplitSerializer() {
      return indexes.getSplitSerializer();
    }

    @Override
    public SimpleVersionedSerializer<Collection<NumberSequenceSplit>> getEnumeratorCheckpointSerializer() {
      return indexes.getEnumeratorCheckpointSerializer();
    }
  }
}
