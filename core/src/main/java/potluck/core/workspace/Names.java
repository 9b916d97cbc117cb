package potluck.core.workspace;

import java.util.regex.Pattern;

/** What the name of a file tells. */
public final class Names {
    /** The directory of the programs that potluck has built from source. */
    public static final String BUILDS = ".potluck-builds";

    // The last is where GNOME's editors put a file's new text.
    private static final Pattern STORE = Pattern.compile(
            "(?i)\\.(env|envrc|Renviron|Rprofile|Rhistory|RData|git|git-credentials|gitconfig|hg|svn|ssh|gnupg|aws|azure|kube|docker"
                    + "|netrc|npmrc|pypirc|condarc|pgpass|my\\.cnf|htpasswd|secrets?|credentials?|\\w+_history"
                    + "|password-store|mozilla|thunderbird|pki|vault-token|Xauthority|goutputstream)([._~-].*)?");
    // MPICH keeps a file's shared pointer in such a file, which all ranks must have in common.
    private static final Pattern OF_MPI = Pattern.compile("(?s)\\..+\\.shfp(\\.\\d+)+");
    private static final Pattern CODE = Pattern.compile(
            "(?is).*\\.(py[cwx]?|(ba|z|k|c)?sh|so(\\.\\d+)*|R|jl|pl|pm|rb|lua|tcl|php|[mc]?js|jar|class|oct|mex\\w*|mk)|(GNU)?makefile");

    private static final Pattern FOR_COMPILERS = Pattern.compile(
            "(?is).*\\.([ch](c|h|pp|xx|\\+\\+)?|[it]pp|tcc|in[cl]|f(i|h|or|90|95|03|08)?|s?mod|so(\\.\\d+)*)");
    private static final Pattern OF_PACKAGES = Pattern.compile("/(site-packages|dist-packages|node_modules)/");

    private Names() {}

    public static boolean isHidden(String name) {
        return name.startsWith(".") && !OF_MPI.matcher(name).matches();
    }

    /** Whether it is a well-known place of keys, passwords or a project's history. */
    public static boolean isStore(String name) {
        return name.startsWith(".") && STORE.matcher(name).matches();
    }

    /** Whether it is source code, a header, a module or a library. */
    public static boolean isForCompilers(String name) {
        return FOR_COMPILERS.matcher(name).matches();
    }

    /** Whether the submitter's own ranks could load and run it. */
    static boolean isCode(String path) {
        return CODE.matcher(Places.name(path)).matches()
                || OF_PACKAGES.matcher(path).find();
    }
}
