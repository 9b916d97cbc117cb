package potluck.submit;

import static com.tngtech.archunit.base.DescribedPredicate.not;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAPackage;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAnyPackage;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import org.junit.jupiter.api.Test;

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

    @Test
    void theShareUsesOnlyCore() {
        noClasses()
                .that()
                .resideInAPackage("potluck.share..")
                .should()
                .dependOnClassesThat(
                        resideInAPackage("potluck..").and(not(resideInAnyPackage("potluck.share..", "potluck.core.."))))
                .check(PRODUCT);
    }

    @Test
    void theCommandsUseOnlyTheAgentsApiAndCoresValues() {
        noClasses()
                .that()
                .resideInAPackage("potluck.submit..")
                .should()
                .dependOnClassesThat(resideInAPackage("potluck..")
                        .and(not(resideInAnyPackage("potluck.submit..", "potluck.agent.api", "potluck.core"))))
                .check(PRODUCT);
    }

    @Test
    void onlyMembershipKnowsJGroups() {
        noClasses()
                .that()
                .resideOutsideOfPackage("potluck.agent.membership")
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
}
