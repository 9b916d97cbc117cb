/** What the packages need beyond an installation. */
@NullMarked
package potluck.packaging;

import org.jspecify.annotations.NullMarked;
