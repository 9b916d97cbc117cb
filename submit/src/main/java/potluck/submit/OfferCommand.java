package potluck.submit;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import potluck.core.Failure;
import potluck.core.Table;
import potluck.platform.RawPaths;
import potluck.protocol.local.OfferSummary;
import potluck.protocol.local.Request;

/** Offers software to the pool. */
@Command(
        name = "offer",
        sortOptions = false,
        description = {
            "As the pool's owner, let members use this machine's compilers and MPI, or an image.",
            "A node that lacks what its job needs then uses the offer."
        },
        footerHeading = "%nExamples:%n",
        footer = {"  potluck offer", "  potluck offer --name course course-x86_64.tar course-aarch64.tar"})
final class OfferCommand extends Subcommand {
    @Option(
            names = "--name",
            paramLabel = "NAME",
            description = "What members call it (default: system, or the image's name).")
    @Nullable
    String name;

    @Option(names = "--list", description = "Show the pool's offers.")
    boolean list;

    @Option(names = "--withdraw", paramLabel = "NAME", description = "Take an offer back. Jobs that have it go on.")
    @Nullable
    String withdrawn;

    @Option(names = "--json", description = "Print JSON.")
    boolean json;

    @Parameters(
            paramLabel = "IMAGE",
            description = "A directory, an OCI or Docker archive, or a SIF file; one for each architecture.")
    List<String> images = new ArrayList<>();

    @Override
    public Integer call() {
        if (Stream.of(list, withdrawn != null, name != null || !images.isEmpty())
                        .filter(given -> given)
                        .count()
                > 1)
            throw Failure.usage(
                            "wrong usage of `potluck offer`",
                            "it either offers, lists or withdraws",
                            "see `potluck offer --help`")
                    .exception();
        if (withdrawn != null) {
            agent.call(new Request.Withdraw(withdrawn), Boolean.class);
            tell("Withdrew " + withdrawn + ". Jobs that have it go on.");
            return 0;
        }
        Path own = RawPaths.real(Path.of(System.getenv().getOrDefault("HOME", System.getProperty("user.home"))));
        OfferSummary[] offers = agent.call(
                list
                        ? new Request.ListOffers()
                        : new Request.Offer(name, images, Path.of("").toAbsolutePath(), own),
                OfferSummary[].class);
        if (json) return printJson(offers);
        Table table = new Table("NAME", "ARCH", "NODE", "ID");
        for (OfferSummary offer : offers) table.row(offer.name(), offer.arch(), offer.node(), offer.id());
        if (offers.length == 0) tell("The pool has no offers.");
        else System.out.print(table.text());
        if (!list)
            tell("Every member can now read all of it. To take it back, run `potluck offer --withdraw "
                    + offers[0].name() + "`.");
        return 0;
    }
}
