package potluck.submit;

import static com.tngtech.archunit.base.DescribedPredicate.not;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAPackage;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAnyPackage;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.base.DescribedPredicate;
import com.tngtech.archunit.core.domain.JavaAccess;
import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import potluck.platform.time.Clock;
import potluck.platform.time.Threads;

/** What each module may use. */
class ArchitectureTest {
    private static final JavaClasses PRODUCT = new ClassFileImporter()
            .withImportOption(new ImportOption.DoNotIncludeTests())
            .importPackages("potluck");

    @Test
    void coreUsesOnlyTheJdk() {
        classes()
                .that()
                .resideInAPackage("potluck.core..")
                .should()
                .onlyDependOnClassesThat()
                .resideInAnyPackage("potluck.core..", "java..", "org.jspecify..")
                .check(PRODUCT);
    }

    @Test
    void coreHasNoSocketFileThreadOrClock() {
        noClasses()
                .that()
                .resideInAPackage("potluck.core..")
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage(
                        "java.net..", "java.io..", "java.nio.file..", "java.nio.channels..", "java.util.concurrent..")
                .orShould()
                .dependOnClassesThat()
                .haveNameMatching("java\\.lang\\.(Thread|Process|Runtime$).*|java\\.util\\.(Timer|Date|Calendar)")
                .orShould()
                .dependOnClassesThat()
                .haveNameMatching("java\\.time\\.(?!Duration$).*")
                .orShould()
                .callMethod(System.class, "nanoTime")
                .orShould()
                .callMethod(System.class, "currentTimeMillis")
                .check(PRODUCT);
    }

    @ParameterizedTest
    @CsvSource({
        "protocol, core",
        "platform, core",
        "mesh, core protocol platform",
        "share, core protocol platform",
        "nfs, core platform",
        "node, core protocol platform mesh",
        "mpi, core protocol platform node.process",
        "dialect, core protocol platform mpi",
        "worker, core protocol platform mesh share node mpi",
        "recruit, core protocol platform mesh node.reservation",
        "coordinator, core protocol platform mesh share node mpi dialect recruit",
        "handover, core protocol platform mesh share node mpi dialect coordinator",
        "dashboard, core protocol platform mesh coordinator",
        "agent, core protocol platform mesh share node mpi dialect worker recruit coordinator handover dashboard",
        // Checking an invite and setting up the export need no agent.
        "submit, core protocol platform nfs mesh.identity mesh.network"
    })
    void aModuleUsesOnlyThoseBelowIt(String module, String below) {
        String[] allowed = Stream.of((module + " " + below).split(" "))
                .map(name -> "potluck." + name + "..")
                .toArray(String[]::new);
        noClasses()
                .that()
                .resideInAPackage(allowed[0])
                .should()
                .dependOnClassesThat(resideInAPackage("potluck..").and(not(resideInAnyPackage(allowed))))
                .check(PRODUCT);
    }

    @Test
    void onlyTheClockReadsTheSystemsTime() {
        noClasses()
                .that()
                .haveNameNotMatching("potluck.platform.time.(Boot)?Clock")
                .should()
                .accessTargetWhere(named(
                        "java.lang.System.(nanoTime|currentTimeMillis).*",
                        "java.time.*[.](now|system|systemUTC|systemDefaultZone)[(].*",
                        "java.util.(Date.<init>[(][)]|Calendar.getInstance.*)"))
                .check(PRODUCT);
    }

    /** The exceptions compare with times that the kernel has given to files or to ranks. */
    @Test
    void anAgentsPartsAreHandedTheirClock() {
        noClasses()
                .that()
                .resideOutsideOfPackages("potluck.submit..", "potluck.platform.time")
                .and()
                .haveNameNotMatching(".*[.](Stamp|Moment|Disk|JobDirectories|ObservedRanks)")
                .should()
                .callMethod(Clock.class, "machine")
                .check(PRODUCT);
    }

    @Test
    void onlyOneClassMakesThreads() {
        noClasses()
                .that()
                .doNotBelongToAnyOf(Threads.class)
                .should()
                .accessTargetWhere(named(
                        "java.lang.Thread.<init>.*",
                        "java.util.Timer.<init>.*",
                        "java.util.concurrent.(Executors|ForkJoinPool|.*ThreadPoolExecutor)[.].*",
                        // These borrow the JDK's common pool.
                        "java.util.concurrent.Completable.*(Async|delayedExecutor)[(](?!.*Executor).*",
                        "java.*[.]parallel[A-Za-z]*[(].*"))
                .check(PRODUCT);
    }

    /** Calls of, and references to, the members whose full names match. */
    private static DescribedPredicate<JavaAccess<?>> named(String... patterns) {
        String any = String.join("|", patterns);
        return DescribedPredicate.describe(
                any, access -> access.getTarget().getFullName().matches(any));
    }

    @Test
    void onlyMembershipKnowsJGroups() {
        noClasses()
                .that()
                .resideOutsideOfPackage("potluck.mesh.membership")
                .should()
                .dependOnClassesThat()
                .resideInAPackage("org.jgroups..")
                .check(PRODUCT);
    }

    @Test
    void nothingUsesJavaSerialization() {
        noClasses()
                .should()
                .dependOnClassesThat()
                .haveNameMatching("java\\.io\\.(Object(In|Out)put.*|Externalizable)|org\\.jgroups\\.ObjectMessage")
                .check(PRODUCT);
    }

    @Test
    void packagesHaveNoCycles() {
        com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices()
                .matching("potluck.(**)")
                .should()
                .beFreeOfCycles()
                .check(PRODUCT);
    }

    @Test
    void noTwoClassesHaveOneName() {
        assertThat(PRODUCT.stream()
                        .filter(JavaClass::isTopLevelClass)
                        .map(JavaClass::getSimpleName)
                        .filter(name -> !name.equals("package-info")))
                .doesNotHaveDuplicates();
    }

    /** A shell's name with {@code -c}, the first line of a script, or a shell's own words. */
    @Test
    void noShellIsWrittenInJava() throws IOException {
        Pattern shell = Pattern.compile("sh\",\\s*\"-c\"|\"#!/|\"(export|exec|ulimit|umask) [^\"]*[\"=]");
        try (Stream<Path> files = Files.walk(Path.of(".."))) {
            List<Path> sources = files.filter(file -> file.toString().matches(".*/src/main/java/.*\\.java"))
                    .toList();
            assertThat(sources)
                    .hasSizeGreaterThan(100)
                    .allSatisfy(file -> assertThat(file).content().doesNotContainPattern(shell));
        }
    }
}
