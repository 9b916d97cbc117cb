package potluck.agent.recruit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import potluck.core.FailureException;

class RecruitScriptTest {
    private static String settings(String... nodeOptions) {
        return RecruitScript.settings(BatchSystemTest.order("slurm", List.of(), List.of(nodeOptions)), List.of("own"));
    }

    @Test
    void tagsAddUpAndOtherSettingsReplace() {
        assertThat(settings()).isEqualTo("version = 1\nsandbox = false\ntag = [\"slurm\", \"own\"]\n");
        assertThat(settings("--tag=big", "sandbox = true"))
                .isEqualTo("version = 1\nsandbox = true\ntag = [\"slurm\", \"own\", \"big\"]\n");
    }

    @ParameterizedTest
    @ValueSource(strings = {"tag", "tag=", "slots=9", "name=x", "ports=1-2", "colour=red", "tag=a'; rm -r /"})
    void aBadNodeOptionIsWrongUsage(String option) {
        assertThatThrownBy(() -> settings(option))
                .isInstanceOfSatisfying(
                        FailureException.class,
                        e -> assertThat(e.failure().status()).isEqualTo(2));
    }
}
