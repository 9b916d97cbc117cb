package potluck.coordinator.plan;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import potluck.dialect.Specs;
import potluck.protocol.spec.JobSpec;

/** Which of the user's variables reach other nodes. All the secrets are made up. */
class JobEnvironmentTest {
    private static JobEnvironment with(String variable, String... options) {
        String[] parts = variable.split("=", 2);
        JobSpec parsed = Specs.of(
                List.of((String.join(" ", options) + " -n 2 true").strip().split(" ")));
        return new JobEnvironment(
                parsed, Map.of(parts[0], parts[1]), "getenv(\"MENTIONED\") API_TOKEN startswith('SIM_')");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "PYTHON_API_TOKEN=abc",
                "GITHUB_PAT=abc",
                "MYSQL_PWD=1234",
                "SSHPASS=abc",
                "PGPASSWORD=abc",
                "MINIO_ACCESSKEY=abc",
                "BW_SESSION=abc",
                "SLACK_WEBHOOK=abc",
                "db_pw=abc",
                "NOTIFY=https://hooks.slack.com/services/T000/B000/XXXX",
                "NOTIFY=https://discord.com/api/webhooks/1/abc",
                "NOTIFY=https://example.org/send/x7Kq2Lm9Zp4Rt8Vw1Yb6Nc3D",
                "REMOTE=https://abc@example.org/repository.git",
                "JULIA_PKG_SERVER=https://me:pw@example.org",
                "INDEX=https://example.org/simple?sig=abc",
                "http_proxy=me:pw@example.org:3128",
                "DATABASE=host=example.org user=me password=abc",
                "JAVA_OPTS=-Xmx1g -Dstore.password=abc",
                "SETTINGS={\"client_secret\": \"abc\"}",
                "HEADER=Authorization: Bearer abcdefgh",
                "GH=ghp_aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa",
                "WANDB=5f4dcc3b5aa765d61d8327deb882cf99a1b2c3d4",
                "SIGNER=-----BEGIN OPENSSH PRIVATE KEY-----",
                "MINE=x7Kq2Lm9Zp4Rt8Vw1Yb6Nc3D",
                "DISPLAY=:0",
                "TMPDIR=/scratch",
                "SSH_AUTH_SOCK=/run/agent"
            })
    void whatIsSecretOrLocalStaysUnlessItIsNamed(String variable) {
        String name = variable.split("=", 2)[0];
        assertThat(with(variable, "--all-env").passed()).isEmpty();
        assertThat(with(variable, "--all-env").local()).containsOnlyKeys(List.of(name, "TMPDIR"));
        assertThat(with(variable, "--env", name).passed()).containsOnlyKeys(name);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "SCALE=10",
                "TOKENIZERS_PARALLELISM=false",
                "BYPASS=cache",
                "NPASS=12",
                "SESSION=baseline",
                "PW_COMMAND=pw.x",
                "PATTERN=*.dat",
                "UCX_IB_PKEY=0x8001",
                "MPIR_CVAR_CH4_OFI_ENABLE_MR_PROV_KEY=1",
                "COMMIT=09406cd0eb68a323c4692c6fe1f260b645409406",
                "MODULUS=115792089237316195423570985008687907853",
                "CASE=LidDrivenCavityReynolds1000Mesh256",
                "SOURCE=https://example.org/data/set.tar.gz?version=2",
                "REMOTE=git+ssh://git@example.org/repository.git",
                "MAIL_TO=mailto:me@example.org",
                "DATA=/scratch/x7Kq2Lm9Zp4Rt8Vw1Yb6Nc3D/input",
                "ARGS=--max-tokens=5 --sort key=name"
            })
    void anOrdinaryVariableTravelsWithAllTheRest(String variable) {
        assertThat(with(variable, "--all-env").passed()).hasSize(1);
    }

    @Test
    void whatEveryJobSendsPassesTheSameFilter() {
        assertThat(with("UCX_TLS=tcp").passed()).hasSize(1);
        for (String variable :
                List.of("LC_API_TOKEN=abc", "OMP_REPORT_TO=https://me:pw@example.org", "FI_SECRET=abc")) {
            assertThat(with(variable).passed()).isEmpty();
            assertThat(with(variable).mpiSettings()).isEmpty();
        }
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "SCALE=10",
                "DT=1e-3",
                "GRID=64x64",
                "HEAP=4G",
                "MODE=fast",
                "DATA=/srv/data",
                "OUT=results/run1",
                "TABLE=a.csv",
                "FLAGS=-O2 -g",
                "EMPTY=",
                "MENTIONED=any text, of 3 words",
                "SIM_CASE=run2"
            })
    void runSendsPlainValuesAndWhatTheJobMentions(String variable) {
        assertThat(with(variable).passed()).hasSize(1);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "NOTE=any text, of 3 words",
                "MENTION=a b",
                "SIMPLE_CASE=run2",
                "CODE=hunter2x",
                "ID=0123abcd4567ef",
                "API_TOKEN=word",
                "HOME=/home/ada"
            })
    void runKeepsAllElse(String variable) {
        assertThat(with(variable).passed()).isEmpty();
        assertThat(with(variable).withheld())
                .isEqualTo(variable.startsWith("API_TOKEN") ? List.of("API_TOKEN") : List.of());
    }
}
