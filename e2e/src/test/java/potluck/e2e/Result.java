package potluck.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.List;

/** How a command ended. */
record Result(String command, int status, String out, String err, Duration took) {
    Result succeeded() {
        return exited(0);
    }

    Result exited(int expected) {
        assertThat(status).as("status of %s", this).isEqualTo(expected);
        return this;
    }

    Result printed(String... expected) {
        assertThat(succeeded().lines()).as("stdout of %s", this).containsExactly(expected);
        return this;
    }

    Result said(String... words) {
        assertThat(err).as("stderr of %s", command).contains(words);
        return this;
    }

    /** One message, with a cause and a remedy, and nothing on stdout. */
    Result refused(int expected, String... words) {
        exited(expected).said(words);
        assertThat(err)
                .containsOnlyOnce("  cause:  ")
                .containsOnlyOnce("  remedy: ")
                .doesNotContain("Exception", "\tat ");
        assertThat(out).isEmpty();
        return this;
    }

    Result within(int seconds) {
        assertThat(took).as("time of %s", this).isLessThan(Duration.ofSeconds(seconds));
        return this;
    }

    List<String> lines() {
        return out.lines().toList();
    }

    String text() {
        return out.strip();
    }
}
