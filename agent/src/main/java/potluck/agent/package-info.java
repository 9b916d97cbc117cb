/** The daemon that runs on every node. This package puts its parts together. */
@NullMarked
package potluck.agent;

import org.jspecify.annotations.NullMarked;
