/**
 * What a rank on another node may do with the submitter's files. {@link potluck.core.workspace.Rules#decide} is the one
 * place that says so. It looks at no disk: the server tells it what is there. Paths are absolute, and have no link in them.
 */
@NullMarked
package potluck.core.workspace;

import org.jspecify.annotations.NullMarked;
