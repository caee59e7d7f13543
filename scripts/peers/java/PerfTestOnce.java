import com.rabbitmq.perf.Log;
import com.rabbitmq.perf.PerfTest;
import com.rabbitmq.perf.ShutdownService;

/** Runs PerfTest, whose own main would end the JVM. */
public class PerfTestOnce {
  public static void main(String[] args) throws Exception {
    // That logger says when the last message is in, before the connections close.
    System.setProperty("rabbitmq.perftest.loggers", "com.rabbitmq.perf.MulticastSet=debug");
    Log.configureLog();
    try (ShutdownService shutdown = new ShutdownService()) {
      PerfTest.main(args, new PerfTest.PerfTestOptions().setShutdownService(shutdown).setSystemExiter(status -> {
        if (status != 0) {
          System.exit(status);
        }
      }));
    }
  }
}
