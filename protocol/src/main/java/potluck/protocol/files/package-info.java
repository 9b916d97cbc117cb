/** The calls by which a worker uses files that are on the submitter's machine. */
@NullMarked
package potluck.protocol.files;

import org.jspecify.annotations.NullMarked;
