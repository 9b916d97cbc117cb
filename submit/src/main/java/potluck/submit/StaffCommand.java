package potluck.submit;

import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import potluck.core.Failure;
import potluck.core.Table;
import potluck.protocol.local.Request;
import potluck.protocol.local.StaffMember;

@Command(
        name = "staff",
        customSynopsis = "potluck staff [--json] [add NODE | remove NODE]",
        description = {
            "List the owner's assistants, or as the owner add or remove one.",
            "They may invite, offer, cancel, evict and set the policy."
        },
        footerHeading = "%nExample:%n",
        footer = "  potluck staff add birch")
final class StaffCommand extends Subcommand {
    @Parameters(hidden = true)
    List<String> words = new ArrayList<>();

    @Option(names = "--json", description = "Print JSON.")
    boolean json;

    @Override
    public Integer call() {
        if (words.isEmpty()) return list();
        if (words.size() != 2 || !words.get(0).matches("add|remove"))
            throw Failure.usage(
                            "wrong usage of `potluck staff`",
                            "it takes nothing, `add NODE` or `remove NODE`",
                            "see `potluck staff --help`")
                    .exception();
        boolean adds = words.get(0).equals("add");
        String name = agent.call(new Request.ChangeStaff(words.get(1), adds), String.class);
        tell(
                adds
                        ? name + " is on the staff, and may invite, offer, cancel, evict and set the policy."
                        : name
                                + " is no longer on the staff, and stays in the pool. The invites that it had no longer work;"
                                + " `potluck invite` prints one that does.");
        return json ? list() : 0;
    }

    private int list() {
        StaffMember[] staff = agent.call(new Request.ListStaff(), StaffMember[].class);
        if (json) return printJson(staff);
        Table table = new Table("NAME", "ROLE", "NOW");
        for (StaffMember member : staff)
            table.row(member.name(), member.owner() ? "owner" : "staff", member.present() ? "on" : "off");
        System.out.print(table.text());
        return 0;
    }
}
