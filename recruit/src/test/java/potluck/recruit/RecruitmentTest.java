package potluck.recruit;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import potluck.core.Failure;
import potluck.core.JobId;
import potluck.core.NodeId;
import potluck.mesh.TestNodeInfo;
import potluck.mesh.membership.NodeInfo;
import potluck.protocol.local.Recruit;
import potluck.protocol.local.Tenure;
import potluck.recruit.BatchJob.Phase;

class RecruitmentTest {
    @ParameterizedTest
    @CsvSource({
        "WAITING, false, false, queued",
        "RUNNING, false, false, starting",
        "WAITING, false, true, joined",
        "RUNNING, true, true, joined",
        "RUNNING, true, false, left",
        "HELD, true, false, held",
        "ENDING, false, false, starting",
        "GONE, false, false, failed",
        "GONE, true, true, left"
    })
    void theStateFollowsFromTheQueueAndThePool(Phase phase, boolean hasJoined, boolean present, String state) {
        Recruitment.Member member =
                new Recruitment.Member(new BatchJob(phase, "", "", ""), hasJoined ? new NodeId("a") : null, "");
        assertThat(Recruitment.stateOf(member, present)).isEqualTo(state);
    }

    @Test
    void aRecruitsLastWordsBecomeOneLine() {
        String words = "potluck: a notice\n"
                + Failure.cannot("cannot reach the pool p", "a: no answer\nb: refused", "mend it")
                        .render();
        assertThat(Recruitment.oneLine(words)).isEqualTo("cannot reach the pool p: a: no answer b: refused");
        assertThat(Recruitment.oneLine("x".repeat(5000))).hasSize(1000);
    }

    @ParameterizedTest
    @CsvSource({
        "12.10, true",
        "condor-12.10, true",
        "12, true",
        "condor-12, true",
        "12.1, false",
        "1, false",
        "'', false"
    })
    void aRecruitIsNamedByItsOwnIdOrItsSubmissions(String word, boolean meant) {
        Recruit recruit = new Recruit("condor-12.10", "condor", "12.10", "queued", "", "", null);
        assertThat(Recruiter.isMeant(recruit, word)).isEqualTo(meant);
    }

    @Test
    void aNodeRecruitedForOneJobServesNoOther() {
        NodeInfo bound =
                new TestNodeInfo("ash", 1).tags("condor", "job-0a1b2c3d").build();
        assertThat(Recruiter.mayServe(bound, new JobId("0a1b2c3d"))).isTrue();
        assertThat(Recruiter.mayServe(bound, new JobId("ffffffff"))).isFalse();
        assertThat(Recruiter.mayServe(
                        new TestNodeInfo("birch", 2).tags("job-shop").build(), new JobId("ffffffff")))
                .isTrue();
    }

    @Test
    void eachLimitOfATenureEndsIt() {
        long day = 86_400_000;
        assertThat(Departure.reason(Tenure.UNLIMITED, day, day, day)).isEmpty();
        Tenure tenure = new Tenure(5000, 90_000, true, ProcessHandle.current().pid());
        assertThat(Departure.reason(tenure, 89_999, 4999, 59_999)).isEmpty();
        assertThat(Departure.reason(tenure, 90_000, 0, 0)).contains("it reached its lifetime of 1m30s");
        assertThat(Departure.reason(tenure, 5000, 5000, 0)).contains("it was idle for 5s");
        assertThat(Departure.reason(tenure, 60_000, 0, 60_000)).contains("the node that recruited it is gone");
        assertThat(Departure.reason(new Tenure(0, 0, false, Integer.MAX_VALUE), 0, 0, 0))
                .contains("the command that started it has ended");
    }
}
