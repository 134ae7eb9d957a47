import java.util.Set;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.table.factories.Factory;

/** A connector with no options, which SQL calls by the name of its class. */
abstract class Connector implements Factory {
  @Override
  public String factoryIdentifier() {
    return getClass().getName();
  }

  @Override
  public Set<ConfigOption<?>> requiredOptions() {
    return Set.of();
  }

  @Override
  public Set<ConfigOption<?>> optionalOptions() {
    return Set.of();
  }

  public String asSummaryString() {
    return factoryIdentifier();
  }
}
