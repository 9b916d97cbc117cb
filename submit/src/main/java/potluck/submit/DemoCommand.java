package potluck.submit;

import java.io.IOException;
import picocli.CommandLine.Command;
import potluck.platform.state.Home;
import potluck.platform.time.Threads;

@Command(
        name = "demo",
        description = "Try potluck on a throwaway pool, on loopback only.",
        footerHeading = "%nExample:%n",
        footer = "  potluck demo")
final class DemoCommand extends Subcommand {
    /** The demo is a script of the very commands that it shows. */
    @Override
    public Integer call() throws IOException, InterruptedException {
        Process demo = new ProcessBuilder(
                        Home.installation().resolve("libexec/demo").toString())
                .inheritIO()
                .start();
        Threads.atExit("stop-demo", () -> {
            demo.destroy();
            demo.onExit().join();
        });
        return demo.waitFor();
    }
}
