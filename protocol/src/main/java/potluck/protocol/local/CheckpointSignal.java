package potluck.protocol.local;

import java.time.Duration;
import picocli.CommandLine.ITypeConverter;
import potluck.core.Quantities;
import potluck.core.Signals;

/** The warning that a job gets before its time runs out. With {@code toScript}, the script gets it in place of the ranks. */
public record CheckpointSignal(int number, Duration before, boolean toScript) {
    private static final Duration USUALLY_BEFORE = Duration.ofSeconds(60);

    static final class Converter implements ITypeConverter<CheckpointSignal> {
        @Override
        public CheckpointSignal convert(String text) {
            String[] parts = text.replaceFirst("^B:", "").split("@", 2);
            return new CheckpointSignal(
                    RunOptions.converted(parts[0], Signals::parse),
                    parts.length == 1 ? USUALLY_BEFORE : RunOptions.converted(parts[1], Quantities::duration),
                    text.startsWith("B:"));
        }
    }
}
