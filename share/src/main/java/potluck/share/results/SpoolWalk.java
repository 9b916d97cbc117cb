package potluck.share.results;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.function.Consumer;
import potluck.platform.RawPaths;
import potluck.share.content.Disk;
import potluck.share.content.Failures;
import potluck.share.content.SafeNames;
import potluck.share.content.SizeLimits;

/** Goes through the nodes' trees side by side, one directory at a time, and removes the directories that it empties. */
final class SpoolWalk {
    private record Child(String name, Spool.Tree tree) {}

    private final Consumer<List<ResultEntry>> action;
    private final Shortfall shortfall;

    /** {@code action} gets what each node made of one path. */
    SpoolWalk(Consumer<List<ResultEntry>> action, Shortfall shortfall) {
        this.action = action;
        this.shortfall = shortfall;
    }

    void walk(List<Spool.Tree> trees) {
        visitDirectory("", trees);
    }

    private void visitDirectory(String path, List<Spool.Tree> trees) {
        List<Child> children = new ArrayList<>();
        for (Spool.Tree tree : trees) {
            try {
                for (String name : Disk.names(locate(tree, path), SizeLimits.MAX_RESULTS))
                    children.add(new Child(name, tree));
            } catch (IOException e) {
                shortfall.stranded("what " + tree.node() + " sent cannot be read: " + Failures.describe(e));
            }
        }
        children.sort(Comparator.comparing(Child::name));
        for (int first = 0, end = 0; first < children.size(); first = end) {
            String name = children.get(first).name();
            while (end < children.size() && children.get(end).name().equals(name)) end++;
            visit(SafeNames.child(path, name), children.subList(first, end));
        }
        for (Spool.Tree tree : trees) Disk.removeIfEmpty(locate(tree, path));
    }

    private void visit(String path, List<Child> namesakes) {
        List<ResultEntry> versions = new ArrayList<>();
        List<Spool.Tree> deeper = new ArrayList<>();
        for (Child child : namesakes) {
            Spool.Tree tree = child.tree();
            Path held = locate(tree, path);
            try {
                ResultEntry.Kind kind = kindOf(held);
                if (kind == ResultEntry.Kind.DIRECTORY && !Disk.names(held, 0).isEmpty()) deeper.add(tree);
                else versions.add(new ResultEntry(tree.node(), path, kind, held));
            } catch (IOException e) {
                shortfall.stranded(path + " from " + tree.node() + " cannot be read: " + Failures.describe(e));
            }
        }
        if (!versions.isEmpty()) action.accept(versions);
        if (!deeper.isEmpty()) visitDirectory(path, deeper);
    }

    private static ResultEntry.Kind kindOf(Path held) throws IOException {
        BasicFileAttributes found = Files.readAttributes(held, BasicFileAttributes.class, LinkOption.NOFOLLOW_LINKS);
        if (found.isSymbolicLink()) return ResultEntry.Kind.LINK;
        return found.isDirectory() ? ResultEntry.Kind.DIRECTORY : ResultEntry.Kind.FILE;
    }

    private static Path locate(Spool.Tree tree, String path) {
        return path.isEmpty() ? tree.root() : RawPaths.resolve(tree.root(), path);
    }
}
