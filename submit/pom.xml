<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>potluck</groupId>
    <artifactId>potluck-parent</artifactId>
    <version>0.2.0</version>
  </parent>

  <artifactId>potluck-submit</artifactId>
  <description>The potluck and mpi_submit commands.</description>

  <dependencies>
    <dependency>
      <groupId>potluck</groupId>
      <artifactId>potluck-native</artifactId>
      <version>${project.version}</version>
      <type>pom</type>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>potluck</groupId>
      <artifactId>potluck-mesh</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>potluck</groupId>
      <artifactId>potluck-nfs-setup</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <!-- In the same jar, but out of the compiler's sight. -->
      <groupId>potluck</groupId>
      <artifactId>potluck-agent</artifactId>
      <version>${project.version}</version>
      <scope>runtime</scope>
    </dependency>
    <dependency>
      <groupId>com.tngtech.archunit</groupId>
      <artifactId>archunit</artifactId>
      <version>1.5.0</version>
      <scope>test</scope>
    </dependency>
  </dependencies>
  <build>
    <plugins>
      <plugin>
        <groupId>org.codehaus.mojo</groupId>
        <artifactId>build-helper-maven-plugin</artifactId>
        <configuration>
          <sources>
            <source>../platform/src/fixtures/java</source>
          </sources>
        </configuration>
      </plugin>
      <plugin>
        <!-- One jar starts faster than many, and a class-data archive skips signed ones. -->
        <artifactId>maven-shade-plugin</artifactId>
        <version>3.6.0</version>
        <executions>
          <execution>
            <goals>
              <goal>shade</goal>
            </goals>
            <configuration>
              <createDependencyReducedPom>false</createDependencyReducedPom>
              <outputFile>${project.build.directory}/potluck.jar</outputFile>
              <filters>
                <filter>
                  <artifact>*:*</artifact>
                  <excludes>
                    <exclude>META-INF/*.SF</exclude>
                    <exclude>META-INF/*.DSA</exclude>
                    <exclude>META-INF/*.RSA</exclude>
                    <exclude>META-INF/MANIFEST.MF</exclude>
                    <exclude>META-INF/versions/**</exclude>
                    <exclude>module-info.class</exclude>
                  </excludes>
                </filter>
                <filter>
                  <!-- potluck uses its ASN.1 and Ed25519, and nothing of its provider. -->
                  <artifact>org.bouncycastle:*</artifact>
                  <excludes>
                    <exclude>org/bouncycastle/jcajce/**</exclude>
                    <exclude>org/bouncycastle/jce/**</exclude>
                    <exclude>org/bouncycastle/pqc/**</exclude>
                    <exclude>META-INF/services/**</exclude>
                  </excludes>
                </filter>
              </filters>
              <transformers>
                <transformer implementation="org.apache.maven.plugins.shade.resource.ServicesResourceTransformer"/>
                <transformer implementation="org.apache.maven.plugins.shade.resource.ManifestResourceTransformer">
                  <manifestEntries>
                    <Implementation-Version>${project.version}</Implementation-Version>
                  </manifestEntries>
                </transformer>
              </transformers>
            </configuration>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>
</project>
