package potluck.agent.job;

import potluck.agent.job.output.Caller;
import potluck.agent.job.output.JobOutput;
import potluck.agent.job.output.Timeline;
import potluck.agent.job.plan.Submission;

/** A job whose input is sound, and that nothing has been reserved or recorded for yet. */
record CheckedJob(
        Submission submission,
        Eligibility eligibility,
        JobRecruits recruits,
        JobStatus status,
        Caller caller,
        JobOutput output,
        Timeline timeline) {}
