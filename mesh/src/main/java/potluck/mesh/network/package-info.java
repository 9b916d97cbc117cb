/** Connections between agents, and the streams on them. */
@NullMarked
package potluck.mesh.network;

import org.jspecify.annotations.NullMarked;
