/**
 * This package gets a job's files to its nodes, and brings back what its ranks write. An agent has one {@link potluck.share.Share}.
 * It handles copies, and the files that are sent ahead of a workspace. The workspace itself is in {@link
 * potluck.share.serving} and {@link potluck.share.live}.
 *
 * <p><b>Life cycle.</b> The submitter packs the user's files into bundles, and publishes those as a {@link
 * potluck.share.PublishedJob}, whose ticket goes to each worker. The worker receives the job from a mount if it has
 * one, and otherwise as pieces from other nodes. Ranks on copies run in the {@link potluck.share.ReceivedJob}, which then
 * sends what they changed. Each side closes its job, which lets the cache evict the job's files.
 *
 * <p><b>Threads.</b> Every call blocks its caller, and any number may run at once. The only threads of a share's own are
 * those that touch mounts; see {@link potluck.share.mount}.
 *
 * <p><b>Promises.</b> An edit after a bundle is packed does not reach the copies. A worker deletes a job's results only when
 * the submitter has said that they are stored, or when they have been kept for 30 days. What a crashed agent left is
 * removed or taken up when the share is next opened.
 */
@NullMarked
package potluck.share;

import org.jspecify.annotations.NullMarked;
