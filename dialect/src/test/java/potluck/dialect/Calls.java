package potluck.dialect;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import potluck.protocol.local.Invocation;

/** Commands as a user types them in {@code directory}. */
record Calls(Path directory) {
    /** Noon, by UTC, on 1 March 2027. */
    static final long NOW = 1_803_902_400_000L;

    JobCall typed(Invocation.Verb verb, String line) {
        Map<String, String> environment = Map.of("PATH", "/usr/bin:/bin", "OLD", "1", "HOME", "/nowhere", "TZ", "UTC");
        Invocation invocation = new Invocation(
                verb, List.of(line.strip().split(" +")), directory, environment, 022, 8 << 20, 0, null, false);
        try {
            return new JobCalls(false, false, any -> Optional.empty(), () -> NOW)
                    .read(invocation, Optional.empty(), most -> new byte[0])
                    .orElseThrow();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    JobCall batch(String options, byte[] script) {
        try {
            Files.write(directory.resolve("job.sh"), script);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return typed(Invocation.Verb.BATCH, options + " job.sh");
    }

    JobCall batch(String script) {
        return batch("", script.getBytes(UTF_8));
    }

    /** A script whose second line is {@code line}. */
    JobCall directive(String line) {
        return batch("#!/bin/sh\n" + line + "\nsrun ./prog\n");
    }
}
