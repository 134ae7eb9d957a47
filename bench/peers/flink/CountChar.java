import org.apache.flink.table.annotation.DataTypeHint;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.functions.ScalarFunction;

/** The function of q14. It takes Flink's own strings, which spares it a conversion. */
public final class CountChar extends ScalarFunction {
  private static final long serialVersionUID = 1;

  public long eval(
      @DataTypeHint(value = "STRING", bridgedTo = StringData.class) StringData text,
      @DataTypeHint(value = "STRING", bridgedTo = StringData.class) StringData letter) {
    byte wanted = letter.toBytes()[0];
    long count = 0;
    for (byte unit : text.toBytes()) count += unit == wanted ? 1 : 0;
    return count;
  }
}
