/** Sets up and removes the NFS export and the automounter. */
@NullMarked
package potluck.nfs;

import org.jspecify.annotations.NullMarked;
