/** The network of a job's ranks: probing paths, choosing interfaces, and leasing ports. */
@NullMarked
package potluck.node.jobnet;

import org.jspecify.annotations.NullMarked;
