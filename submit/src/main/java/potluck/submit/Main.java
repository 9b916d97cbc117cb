package potluck.submit;

import java.util.Arrays;

/** The entry point. {@code run} takes a short way round the parser, which would double its start-up time. */
public final class Main {
    private Main() {}

    public static void main(String[] arguments) {
        boolean run = arguments.length > 0 && arguments[0].equals("run");
        int status =
                run ? RunClient.run(Arrays.copyOfRange(arguments, 1, arguments.length)) : Potluck.execute(arguments);
        System.out.flush();
        // A normal exit waits 300 ms for any thread that is blocked in a read.
        if (run) Runtime.getRuntime().halt(status);
        System.exit(status);
    }
}
