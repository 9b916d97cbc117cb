package potluck.submit;

import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import potluck.protocol.local.RunOptions;

/** The help of the commands that the native client passes to the agent, besides {@code run}. */
public final class ScriptCommands {
    private ScriptCommands() {}

    @Command(
            name = "alloc",
            sortOptions = false,
            customSynopsis = "potluck alloc [OPTIONS] [--] [COMMAND...]",
            description = {
                "Reserve slots, and run a command or a shell once, on this machine.",
                "In it, mpirun, mpiexec, srun and potluck run start steps on those slots.",
                "It also takes Slurm's options, such as -N, -c, -t and --mem."
            },
            footerHeading = "%nExamples:%n",
            footer = {"  potluck alloc -n 8", "  potluck alloc -n 4 ./Allrun"})
    static final class Alloc {
        @Mixin
        RunOptions options = new RunOptions();
    }

    @Command(
            name = "batch",
            sortOptions = false,
            customSynopsis = "potluck batch [OPTIONS] SCRIPT [ARG...]",
            description = {
                "Submit a batch script, and print the job's id. Its output goes to potluck-ID.out.",
                "The script's #SBATCH and #POTLUCK lines hold options; the command line wins.",
                "It also takes sbatch's options, such as -J, -o, -N, -c, -t, -a, -d, --mem and --wrap."
            },
            footerHeading = "%nExamples:%n",
            footer = {"  potluck batch job.sh", "  potluck batch --after \"$(potluck batch solve.sh)\" plot.sh"})
    static final class Batch {
        @Mixin
        RunOptions options = new RunOptions();
    }

    @Command(
            name = "mpiexec",
            customSynopsis = "potluck mpiexec -n N [OPTIONS] PROGRAM [ARG...] [: -n N PROGRAM...]",
            description = {
                "Run a program on the pool, with the options of Open MPI's or MPICH's mpiexec.",
                "potluck-mpiexec is the same command, for tools that want one word.",
                "It takes -np, -ppn, -x, -genv, -env, -wdir, --mca, --map-by, --bind-to and their like.",
                "The job is --live. If the pool is too small, it fails at once, unless it has --oversubscribe."
            },
            footerHeading = "%nExamples:%n",
            footer = {
                "  potluck mpiexec -np 4 ./hello",
                "  cmake -DMPIEXEC_EXECUTABLE=\"$(command -v potluck-mpiexec)\" .."
            })
    static final class Mpiexec {
        @Option(
                names = {"-h", "--help"},
                usageHelp = true,
                description = "Show this help.")
        boolean help;
    }

    @Command(
            name = "slurm",
            customSynopsis = "potluck slurm [--path | COMMAND...]",
            description = {
                "Run a command, by default a shell, in which Slurm's commands use the pool.",
                "They are sbatch, salloc, srun, squeue, sacct, scancel, sinfo and scontrol.",
                "They take Slurm's options. The manual's page slurm.md says what each does in a pool."
            },
            footerHeading = "%nExamples:%n",
            footer = {
                "  potluck slurm sbatch job.sh",
                "  potluck slurm snakemake --cluster sbatch -j 8",
                "  export PATH=$(potluck slurm --path):$PATH"
            })
    static final class Slurm {
        @Option(names = "--path", description = "Print the directory of those commands.")
        boolean path;

        @Option(
                names = {"-h", "--help"},
                usageHelp = true,
                description = "Show this help.")
        boolean help;
    }
}
