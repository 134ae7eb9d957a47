import java.util.Collection;
import java.util.List;
import java.util.Map;
import org.apache.flink.table.connector.source.DynamicTableSource;
import org.apache.flink.table.connector.source.LookupTableSource;
import org.apache.flink.table.connector.source.lookup.LookupFunctionProvider;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.factories.DynamicTableSourceFactory;
import org.apache.flink.table.functions.LookupFunction;

/** Looks up the labels of q13 in memory. */
public final class LabelSource extends Connector implements DynamicTableSourceFactory, LookupTableSource {
  static volatile Map<Long, List<RowData>> labelsById;

  @Override
  public DynamicTableSource createDynamicTableSource(DynamicTableSourceFactory.Context context) {
    return this;
  }

  @Override
  public DynamicTableSource copy() {
    return this;
  }

  @Override
  public LookupRuntimeProvider getLookupRuntimeProvider(LookupContext context) {
    return LookupFunctionProvider.of(new ById());
  }

  public static final class ById extends LookupFunction {
    private static final long serialVersionUID = 1;

    @Override
    public Collection<RowData> lookup(RowData key) {
      return labelsById.get(key.getLong(0));
    }
  }
}
