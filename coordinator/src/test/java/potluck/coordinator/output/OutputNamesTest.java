package potluck.coordinator.output;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import potluck.core.JobId;

class OutputNamesTest {
    private static final OutputNames JOB = OutputNames.ofJob(new JobId("12345678"), "heat $1", "ada");
    private static final OutputNames.Writer WRITER = new OutputNames.Writer(5, 1, "birch");

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            %x-%j.out     | heat $1-12345678.out   | heat $1-516416957.out
            %A_%3a        | 12345678_4294967294    | 12345678_007
            %u/%N.%n.%2t  | ada/birch.1.05         | ada/birch.1.05
            100%%.%q.%s   | 100%.%q.batch          | 100%.%q.batch
            \\%j          | %j                     | %j
            """)
    void signsAreSlurms(String pattern, String ofJob, String ofTask) {
        assertThat(JOB.expand(pattern, WRITER)).isEqualTo(ofJob);
        assertThat(JOB.ofTask(7).expand(pattern, WRITER)).isEqualTo(ofTask);
    }
}
