package potluck.submit;

import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.IVersionProvider;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.UnmatchedArgumentException;
import potluck.core.ExitStatus;
import potluck.core.Failure;
import potluck.platform.Causes;
import potluck.platform.Release;
import potluck.protocol.local.RunOptions;
import potluck.protocol.local.ShellOptions;

/** The {@code potluck} command, and how it reports what goes wrong. */
@Command(
        name = "potluck",
        mixinStandardHelpOptions = true,
        versionProvider = Potluck.Version.class,
        synopsisSubcommandLabel = "COMMAND",
        description = "Join machines into a pool, and run MPI jobs on all of them.",
        footerHeading = "%nExample:%n",
        footer = {
            "  potluck create physics       # on one machine; prints the invite",
            "  potluck join INVITE          # on every other",
            "  potluck run -n 8 ./hello     # on any of them",
            "",
            "`potluck COMMAND --help` tells more."
        })
public final class Potluck {
    /** In the order of the help. */
    private static final List<Class<?>> COMMANDS = List.of(
            PoolCommands.Create.class,
            PoolCommands.Invite.class,
            PoolCommands.Join.class,
            PoolCommands.Start.class,
            StopCommands.Stop.class,
            StopCommands.Restart.class,
            PoolCommands.Leave.class,
            ServiceCommand.class,
            VolunteerCommands.ShowStatus.class,
            NodesCommand.class,
            RunOptions.class,
            ScriptCommands.Batch.class,
            ScriptCommands.Alloc.class,
            ScriptCommands.Mpiexec.class,
            ScriptCommands.Slurm.class,
            ShellOptions.class,
            ScaleCommand.class,
            AllowCommands.Allow.class,
            AllowCommands.Deny.class,
            JobsCommand.class,
            HistoryCommand.class,
            JobCommands.Logs.class,
            JobCommands.Wait.class,
            JobCommands.Fetch.class,
            JobCommands.Cancel.class,
            JobCommands.Signal.class,
            JobCommands.Why.class,
            JobCommands.Show.class,
            RanksCommand.class,
            JobCommands.ShowProfile.class,
            ExecCommand.class,
            VolunteerCommands.Pause.class,
            VolunteerCommands.Resume.class,
            VolunteerCommands.Guests.class,
            OwnerCommands.Policy.class,
            OwnerCommands.Evict.class,
            StaffCommand.class,
            GradeCommand.class,
            OfferCommand.class,
            RecruitCommand.class,
            ShareCommand.class,
            DoctorCommand.class,
            DashboardCommand.class,
            DemoCommand.class);

    static final class Version implements IVersionProvider {
        @Override
        public String[] getVersion() {
            return new String[] {"potluck " + Release.version()};
        }
    }

    /** The parser with every command. */
    public static CommandLine parser() {
        return parser(COMMANDS);
    }

    private static CommandLine parser(List<Class<?>> commands) {
        CommandLine parser = new CommandLine(new Potluck());
        commands.forEach(parser::addSubcommand);
        Optional.ofNullable(parser.getSubcommands().get("exec")).ifPresent(exec -> exec.setStopAtPositional(true));
        Optional.ofNullable(parser.getSubcommands().get("scale")).ifPresent(ScaleCommand::addOptionsOfRun);
        Stream.of("run", "batch", "alloc")
                .map(parser.getSubcommands()::get)
                .filter(Objects::nonNull)
                .forEach(RunHelp::arrange);
        return parser.setExpandAtFiles(false)
                .setUsageHelpAutoWidth(true)
                .setParameterExceptionHandler((error, arguments) -> report(wrongUsage(
                        error, error.getCommandLine().getCommandSpec().qualifiedName())))
                .setExecutionExceptionHandler((error, command, parsed) -> error instanceof AgentClient.Exit exit
                        ? exit.status()
                        : report(Causes.asFailure("`" + command.getCommandSpec().qualifiedName() + "` failed", error)));
    }

    static int execute(String... arguments) {
        if (arguments.length == 0) {
            parser().usage(System.err);
            return ExitStatus.USAGE;
        }
        if (arguments[0].equals("help"))
            return execute(Stream.concat(Arrays.stream(arguments).skip(1), Stream.of("--help"))
                    .toArray(String[]::new));
        // Reading every command's options would take longer than most commands do.
        List<Class<?>> named = COMMANDS.stream()
                .filter(command -> command.getAnnotation(Command.class).name().equals(arguments[0]))
                .toList();
        return parser(named.isEmpty() ? COMMANDS : named).execute(arguments);
    }

    static Failure wrongUsage(ParameterException error, String command) {
        List<String> suggestions =
                error instanceof UnmatchedArgumentException unmatched ? suggestions(unmatched) : List.of();
        String guess = suggestions.isEmpty()
                ? ""
                : "did you mean " + String.join(" or ", suggestions.subList(0, Math.min(2, suggestions.size())))
                        + "? Otherwise ";
        boolean unknownCommand = error instanceof UnmatchedArgumentException unmatched
                && !unmatched.isUnknownOption()
                && !error.getCommandLine().getSubcommands().isEmpty();
        String cause = unknownCommand
                ? "there is no command '"
                        + ((UnmatchedArgumentException) error).getUnmatched().get(0) + "'"
                : Causes.of(error);
        return Failure.usage("wrong usage of `" + command + "`", cause, guess + "see `" + command + " --help`");
    }

    private static List<String> suggestions(UnmatchedArgumentException error) {
        return error.getUnmatched().stream()
                .findFirst()
                .filter(word -> !error.isUnknownOption())
                .flatMap(word -> CommandGuess.of(
                        word, error.getCommandLine().getSubcommands().keySet()))
                .map(List::of)
                .orElseGet(error::getSuggestions);
    }

    static int report(Failure failure) {
        System.err.print(OwnTerminal.ofStderr().message(failure.render()));
        return failure.status();
    }
}
