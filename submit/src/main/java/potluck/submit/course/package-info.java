/**
 * The commands that run many jobs and report on them: scaling studies and grading. Each job is an ordinary {@code potluck run}, started by
 * {@link potluck.submit.course.CapturedRuns}.
 */
@NullMarked
package potluck.submit.course;

import org.jspecify.annotations.NullMarked;
