/**
 * This package has the options of a node, and the file that keeps them.
 *
 * <p><b>Life cycle.</b> When an agent starts, its options and the {@link potluck.platform.settings.SettingsFile} are
 * checked and become {@link potluck.platform.settings.Settings}. The file is saved once the pool has been found. An
 * edit of the file takes effect at the next start.
 *
 * <p><b>Threads.</b> It starts none. Any thread may read the settings.
 */
@NullMarked
package potluck.platform.settings;

import org.jspecify.annotations.NullMarked;
