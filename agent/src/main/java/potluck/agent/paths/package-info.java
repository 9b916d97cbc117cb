/** Tests which networks really connect a job's machines, and chooses one. */
@NullMarked
package potluck.agent.paths;

import org.jspecify.annotations.NullMarked;
