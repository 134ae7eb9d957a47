import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.data.TimestampData;
import org.apache.flink.table.types.logical.RowType;

/** Reads the files of `weir_nexmark --write`, which have no quotes and no NULLs. */
final class CsvRows {
  private CsvRows() {}

  static Stream<RowData> read(Path file, RowType type) throws IOException {
    return Files.lines(file).skip(1).map(line -> parse(line.split(","), type));
  }

  private static RowData parse(String[] cells, RowType type) {
    GenericRowData row = new GenericRowData(type.getFieldCount());
    for (int i = 0; i < row.getArity(); i++) {
      row.setField(i, switch (type.getTypeAt(i).getTypeRoot()) {
        case BIGINT -> Long.valueOf(cells[i]);
        case TIMESTAMP_WITHOUT_TIME_ZONE -> TimestampData.fromEpochMillis(Long.parseLong(cells[i]));
        default -> StringData.fromString(cells[i]);
      });
    }
    return row;
  }
}
