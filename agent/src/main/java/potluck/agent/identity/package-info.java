/** Keys, invites, certificate chains and the owner's signed policy. */
@NullMarked
package potluck.agent.identity;

import org.jspecify.annotations.NullMarked;
