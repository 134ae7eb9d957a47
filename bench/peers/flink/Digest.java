import java.util.HashMap;
import java.util.Map;
import org.apache.flink.table.data.DecimalData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.data.TimestampData;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.types.RowKind;

/** The count and checksum of the rows that stand at the end, as bench/nexmark/results.hpp has them. */
final class Digest {
  private static final long MULTIPLIER = 0x9E3779B97F4A7C15L;
  private static final long CHECKSUM_MASK = (1L << 48) - 1;

  private final int keyColumns;
  private final RowData.FieldGetter[] getters;
  private final Map<Long, Long> hashByKey = new HashMap<>();

  Digest(RowType type, int keyColumns) {
    this.keyColumns = keyColumns;
    getters = new RowData.FieldGetter[type.getFieldCount()];
    for (int i = 0; i < getters.length; i++) getters[i] = RowData.createFieldGetter(type.getTypeAt(i), i);
  }

  void add(RowData row) {
    long hash = 0;
    long key = hashByKey.size(); // Without key columns, no row revises another.
    for (int i = 0; i < getters.length; i++) {
      hash = mix(hash, numberFor(getters[i].getFieldOrNull(row)));
      if (i + 1 == keyColumns) key = hash;
    }
    if (row.getRowKind() == RowKind.DELETE) {
      hashByKey.remove(key);
    } else {
      hashByKey.put(key, hash);
    }
  }

  long rows() {
    return hashByKey.size();
  }

  long checksum() {
    return hashByKey.values().stream().mapToLong(Long::longValue).sum() & CHECKSUM_MASK;
  }

  private static long mix(long hash, long number) {
    long mixed = (hash + number + 1) * MULTIPLIER;
    mixed = (mixed ^ (mixed >>> 32)) * MULTIPLIER;
    return mixed ^ (mixed >>> 32);
  }

  private static long numberFor(Object value) {
    if (value instanceof TimestampData time) return time.getMillisecond();
    if (value instanceof DecimalData decimal) return decimal.toBigDecimal().unscaledValue().longValue();
    if (value instanceof StringData text) {
      long hash = 0;
      for (byte unit : text.toBytes()) hash = hash * 1_000_003 + Byte.toUnsignedInt(unit);
      return hash;
    }
    return (Long) value;
  }
}
