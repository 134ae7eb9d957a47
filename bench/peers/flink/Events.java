import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Iterator;
import java.util.List;
import java.util.PriorityQueue;
import java.util.stream.Stream;
import org.apache.flink.core.memory.MemorySegment;
import org.apache.flink.core.memory.MemorySegmentFactory;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.TimestampData;
import org.apache.flink.table.data.binary.BinaryRowData;
import org.apache.flink.table.runtime.typeutils.RowDataSerializer;
import org.apache.flink.table.types.logical.RowType;

/** The rows of the table Events, in Flink's own binary form. They are packed in blocks to spare the collector. */
final class Events {
  private static final int ROWS_PER_BLOCK = 1 << 16;
  private static final List<String> FILE_OF_KIND = List.of("persons.csv", "auctions.csv", "bids.csv");

  private record Block(MemorySegment[] bytes, int[] offsets) {}

  private record Event(int kind, RowData body, TimestampData time) {}

  private final List<Block> blocks = new ArrayList<>();
  private final int arity;
  private int count;

  /** The type has the kind, a ROW for each kind, and the time. */
  Events(Path folder, RowType type) throws IOException {
    arity = type.getFieldCount();
    try (Stream<Event> persons = read(folder, type, 0);
        Stream<Event> auctions = read(folder, type, 1);
        Stream<Event> bids = read(folder, type, 2)) {
      packByTime(List.of(persons.iterator(), auctions.iterator(), bids.iterator()), new RowDataSerializer(type));
    }
  }

  int count() {
    return count;
  }

  RowData row(int index) {
    Block block = blocks.get(index / ROWS_PER_BLOCK);
    int start = block.offsets[index % ROWS_PER_BLOCK];
    BinaryRowData row = new BinaryRowData(arity);
    row.pointTo(block.bytes, start, block.offsets[index % ROWS_PER_BLOCK + 1] - start);
    return row;
  }

  private static Stream<Event> read(Path folder, RowType type, int kind) throws IOException {
    RowType bodyType = (RowType) type.getTypeAt(1 + kind);
    int timeColumn = bodyType.getFieldIndex("date_time");
    return CsvRows.read(folder.resolve(FILE_OF_KIND.get(kind)), bodyType)
        .map(body -> new Event(kind, body, body.getTimestamp(timeColumn, 3)));
  }

  private void packByTime(List<Iterator<Event>> files, RowDataSerializer serializer) {
    PriorityQueue<Event> heads = new PriorityQueue<>(Comparator.comparing(Event::time).thenComparing(Event::kind));
    for (Iterator<Event> file : files) heads.add(file.next());
    while (!heads.isEmpty()) {
      ByteArrayOutputStream bytes = new ByteArrayOutputStream();
      int[] offsets = new int[ROWS_PER_BLOCK + 1];
      for (int i = 0; i < ROWS_PER_BLOCK && !heads.isEmpty(); i++, count++) {
        Event event = heads.poll();
        if (files.get(event.kind).hasNext()) heads.add(files.get(event.kind).next());
        BinaryRowData row = serializer.toBinaryRow(rowOf(event));
        bytes.write(row.getSegments()[0].getArray(), row.getOffset(), row.getSizeInBytes());
        offsets[i + 1] = bytes.size();
      }
      blocks.add(new Block(new MemorySegment[] {MemorySegmentFactory.wrap(bytes.toByteArray())}, offsets));
    }
  }

  private RowData rowOf(Event event) {
    GenericRowData row = new GenericRowData(arity);
    row.setField(0, event.kind);
    row.setField(1 + event.kind, event.body);
    row.setField(arity - 1, event.time);
    return row;
  }
}
