package potluck.handover.submitter;

import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import potluck.core.JobId;
import potluck.core.job.HandOver;
import potluck.dialect.JobTerms;
import potluck.handover.link.HandOverCall;
import potluck.protocol.local.JobSummary;

/**
 * What a submitter keeps of a job until its results have come back.
 *
 * @param summary as it was last heard of
 * @param offer null once the job is taken
 * @param needs the jobs that it was to wait for the success of
 * @param atNanos when its snapshot was taken, as files' times are counted
 * @param setAside the results that could not have their places, each as a sentence
 */
record HandedJob(
        HandOver stage,
        JobSummary summary,
        JobTerms terms,
        HandOverCall.@Nullable Offer offer,
        JobReach reach,
        List<JobId> needs,
        long atNanos,
        List<String> setAside) {
    JobId id() {
        return summary.id();
    }

    HandedJob at(HandOver next) {
        return new HandedJob(
                next, summary, terms, next == HandOver.TAKEN ? null : offer, reach, needs, atNanos, setAside);
    }

    HandedJob heard(JobSummary news) {
        return new HandedJob(stage, news, terms, offer, reach, needs, atNanos, setAside);
    }

    HandedJob settingAside(List<String> more) {
        return new HandedJob(
                stage,
                summary,
                terms,
                offer,
                reach,
                needs,
                atNanos,
                Stream.concat(setAside.stream(), more.stream()).toList());
    }
}
