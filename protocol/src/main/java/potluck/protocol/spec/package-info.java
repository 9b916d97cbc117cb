/**
 * What a job is asked to be. The dialects make a {@link potluck.protocol.spec.JobSpec} from a command's words, once, and
 * everything after them reads only that value. It has no threads, and nothing in it changes.
 */
@NullMarked
package potluck.protocol.spec;

import org.jspecify.annotations.NullMarked;
