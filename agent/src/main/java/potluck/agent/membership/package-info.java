/** Who is in the pool, and messages between them. All that talks to JGroups is here. */
@NullMarked
package potluck.agent.membership;

import org.jspecify.annotations.NullMarked;
