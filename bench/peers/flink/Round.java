import com.sun.management.OperatingSystemMXBean;
import java.lang.management.ManagementFactory;

/** What the source and the sink note about one job. Flink serializes both, so they reach this as a static. */
final class Round {
  static volatile Round current;

  private static final OperatingSystemMXBean SYSTEM = ManagementFactory.getPlatformMXBean(OperatingSystemMXBean.class);

  final boolean isChecked;
  volatile Digest digest;
  private volatile long startNanoseconds;
  private volatile long endNanoseconds;

  Round(boolean isChecked) {
    this.isChecked = isChecked;
  }

  void start() {
    startNanoseconds = SYSTEM.getProcessCpuTime();
  }

  void end() {
    endNanoseconds = SYSTEM.getProcessCpuTime();
  }

  /** Of all threads, from the first event to the last result. */
  double cpuSeconds() {
    return (endNanoseconds - startNanoseconds) / 1e9;
  }
}
