package potluck.core.workspace;

import java.util.Collections;
import java.util.EnumSet;
import java.util.Set;
import java.util.stream.IntStream;
import potluck.core.workspace.Permission.Kind;

/** Decides each access of a rank on another node. */
public final class Rules {
    private static final Set<Kind> CLAIMS_SCRATCH = EnumSet.of(Kind.DIRECTORY, Kind.LIVE);
    private static final Set<Kind> GIVES_READING =
            EnumSet.of(Kind.NAMED, Kind.SOFTWARE, Kind.INPUT, Kind.READ, Kind.WRITE, Kind.LIVE);

    /** What the permissions at and above one path come to. A permission reaches down until a hidden name or a denial is in its way. */
    private static final class Standing {
        final Set<Kind> reaching = EnumSet.noneOf(Kind.class);
        boolean isSecret;
        boolean isInStore;
        boolean isDenied;
        boolean isUnasked;
        // Whether the nearest permission that says anything about it calls it software.
        boolean isSoftware;
        // Hidden names end the reach of a live directory, but an input opens them again.
        boolean isBeneathLive;
        // A job that runs in the home may list that, but not every directory in it.
        boolean isDeepInHome;

        boolean has(Kind kind) {
            return reaching.contains(kind);
        }
    }

    private Rules() {}

    public static Verdict decide(Permissions permissions, Access access, Subject subject) {
        String path = subject.path();
        Standing standing = standingOf(permissions, path);
        boolean isLive = standing.has(Kind.LIVE) || (standing.isBeneathLive && standing.has(Kind.INPUT));
        if (isLive) return Verdict.ALLOW;
        if (isScratch(permissions, path) && !(access == Access.LOOK && permissions.leadsToPermission(path)))
            return Verdict.SCRATCH;
        if (standing.isSecret) return Verdict.ABSENT;
        boolean writes = access == Access.WRITE || access == Access.LINK;
        if (writes && !subject.exists()) return make(permissions, access, subject, standing);
        if (standing.isInStore)
            return access == Access.LOOK && permissions.leadsToPermission(path) ? Verdict.ALLOW : Verdict.WITHHELD;
        boolean mayRead = subject.isJobs() || !Collections.disjoint(standing.reaching, GIVES_READING);
        return switch (access) {
            case LOOK -> Verdict.ALLOW;
            case LIST ->
                mayRead
                                || permissions.at(path).contains(Kind.LISTED)
                                || (standing.has(Kind.DIRECTORY) && !standing.isDeepInHome)
                        ? Verdict.ALLOW
                        : ask(standing);
            // Python compiles the source again.
            case READ ->
                mayRead
                        ? Verdict.ALLOW
                        : path.contains("/__pycache__/") && path.endsWith(".pyc") ? Verdict.SPARE : ask(standing);
            case WRITE, LINK -> change(permissions, access, subject, standing);
        };
    }

    private static Verdict ask(Standing standing) {
        return standing.isUnasked ? Verdict.REFUSE : Verdict.ASK;
    }

    private static Verdict make(Permissions permissions, Access access, Subject subject, Standing standing) {
        String path = subject.path();
        boolean isGiven = standing.has(Kind.NAMED) || standing.has(Kind.WRITE);
        if (Names.isHidden(Places.name(path)) && !isGiven) {
            Standing above = standingOf(permissions, Places.parent(path));
            if (above.has(Kind.WRITE) || ((above.has(Kind.DIRECTORY) || above.has(Kind.NAMED)) && !above.isSoftware))
                return Verdict.ASIDE;
        }
        boolean isHiddenInHome = Places.isBeneath(path, permissions.home())
                && Names.isHidden(Places.name(Places.entryTowards(permissions.home(), path)));
        if (isHiddenInHome && !isGiven && !standing.has(Kind.DIRECTORY)) return Verdict.SCRATCH;
        return standing.isInStore ? Verdict.REFUSE : change(permissions, access, subject, standing);
    }

    private static Verdict change(Permissions permissions, Access access, Subject subject, Standing standing) {
        String path = subject.path();
        String name = Places.name(path);
        boolean isBeneathDirectory = standing.has(Kind.DIRECTORY)
                && (!permissions.at(path).contains(Kind.DIRECTORY)
                        || standingOf(permissions, Places.parent(path)).has(Kind.DIRECTORY));
        // The command may well name a hidden file only for it to be read, and such files set up the user's programs.
        boolean isNamed = standing.has(Kind.NAMED) && (!subject.exists() || subject.isJobs() || !Names.isHidden(name));
        boolean isCode = standing.isSoftware || subject.runs() || Names.isCode(path);
        if (!standing.has(Kind.WRITE) && (isCode || !(isBeneathDirectory || isNamed))) return ask(standing);
        return access == Access.LINK ? Verdict.ASIDE : Verdict.KEEP_FIRST;
    }

    /** An entry of a scratch place is the submitter's if anything in it has been given to the job. */
    private static boolean isScratch(Permissions permissions, String path) {
        for (String place : Places.scratch(permissions.home())) {
            if (!Places.isAtOrBeneath(path, place)) continue;
            return Collections.disjoint(permissions.at(place), CLAIMS_SCRATCH)
                    && (path.equals(place) || !isClaimed(permissions, Places.entryTowards(place, path)));
        }
        return false;
    }

    private static boolean isClaimed(Permissions permissions, String entry) {
        return permissions.leadsToPermission(entry) || extendsNamed(permissions, entry);
    }

    /** A program that is given /tmp/run may write /tmp/run.3.dat. In a scratch place, no directory could be allowed for that. */
    private static boolean extendsNamed(Permissions permissions, String entry) {
        return IntStream.range(entry.lastIndexOf('/') + 2, entry.length())
                .anyMatch(end -> permissions.at(entry.substring(0, end)).contains(Kind.NAMED));
    }

    private static Standing standingOf(Permissions permissions, String path) {
        Standing standing = new Standing();

        String at = "/";
        while (true) {
            Set<Kind> here = permissions.at(at);
            if (here.contains(Kind.SECRET) || here.contains(Kind.DENIED)) {
                standing.reaching.clear();
                standing.isBeneathLive = false;
            }
            standing.isSecret = here.contains(Kind.SECRET) || (standing.isSecret && !at.equals(Places.SHARED_MEMORY));
            standing.isDenied |= here.contains(Kind.DENIED);
            standing.isUnasked |= here.contains(Kind.DENIED) || here.contains(Kind.DECLINED);
            // Only a job's shared directory lies among potluck's own files.
            here.stream()
                    .filter(kind -> !standing.isSecret || kind == Kind.LIVE)
                    .filter(kind -> !standing.isDenied || kind != Kind.SOFTWARE)
                    .forEach(standing.reaching::add);
            if (!Collections.disjoint(here, GIVES_READING) || here.contains(Kind.DIRECTORY)) standing.isInStore = false;
            if (here.contains(Kind.SOFTWARE)) standing.isSoftware = true;
            else if (here.contains(Kind.DIRECTORY) || here.contains(Kind.NAMED)) standing.isSoftware = false;
            standing.isBeneathLive |= here.contains(Kind.LIVE);
            if (here.contains(Kind.DIRECTORY)) standing.isDeepInHome = false;
            if (at.equals(path)) return standing;

            if (here.contains(Kind.DIRECTORY)) standing.isDeepInHome = Places.isAtOrBeneath(permissions.home(), at);
            boolean isInScratch = Places.scratch(permissions.home()).contains(at);
            at = Places.entryTowards(at, path);
            if (isInScratch && extendsNamed(permissions, at)) standing.reaching.add(Kind.DIRECTORY);
            String name = Places.name(at);
            if (Names.isStore(name)) {
                standing.isInStore = true;
                standing.reaching.clear();
            } else if (Names.isHidden(name)) {
                standing.reaching.retainAll(Set.of(Kind.INPUT));
            }
        }
    }
}
