package potluck.agent;

import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import potluck.agent.control.LocalSocketFuzzer;
import potluck.platform.Fuzzing;

/** Whatever a command sends. */
class AgentFuzzTest {
    @TempDir
    Path temp;

    @Test
    void theLocalSocket() throws IOException, InterruptedException {
        Fuzzing.findsNothing(LocalSocketFuzzer.class, LocalSocketFuzzer.seeds(), temp);
    }
}
