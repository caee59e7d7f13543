import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.lang.reflect.Method;

/** Calls a class's main once for each line of input, which holds its arguments between tabs. */
public class Rerun {
  public static void main(String[] args) throws Exception {
    Method tool = Class.forName(args[0]).getMethod("main", String[].class);
    BufferedReader input = new BufferedReader(new InputStreamReader(System.in));
    for (String line; (line = input.readLine()) != null; ) {
      tool.invoke(null, (Object) line.split("\t", -1));
      System.out.println("rerun: done");
    }
  }
}
