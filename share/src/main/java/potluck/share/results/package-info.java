/**
 * This package brings what remote ranks wrote in copies or a shared directory back to the directory that the job was
 * submitted from. What they write in the workspace is on the submitter's disk already.
 *
 * <p><b>Life cycle.</b> A worker takes a {@link potluck.share.results.Baseline} before the job, and afterwards sends
 * what has changed as a {@link potluck.share.results.ResultStream}. The submitter's {@link
 * potluck.share.results.Collector} holds the files in a {@link potluck.share.results.Spool} until all nodes have sent
 * theirs, and {@link potluck.share.results.Delivery} then puts each in its place. A worker deletes its copy only when
 * the submitter has it all on disk. Otherwise the copy goes to {@link potluck.share.results.KeptResults}.
 *
 * <p><b>Threads.</b> It starts none. The streams of several nodes may be read at once, each on its caller's thread.
 * Delivery happens once, under the collector's monitor.
 */
@NullMarked
package potluck.share.results;

import org.jspecify.annotations.NullMarked;
