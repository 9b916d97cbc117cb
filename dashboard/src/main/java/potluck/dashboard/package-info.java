/** A read-only web page of the pool, and its Prometheus metrics. */
@NullMarked
package potluck.dashboard;

import org.jspecify.annotations.NullMarked;
