<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>potluck</groupId>
    <artifactId>potluck-parent</artifactId>
    <version>0.3.0</version>
  </parent>

  <artifactId>potluck-agent</artifactId>
  <description>The daemon that runs on every node: it joins the parts, and answers commands.</description>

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
      <artifactId>potluck-worker</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>potluck</groupId>
      <artifactId>potluck-handover</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>potluck</groupId>
      <artifactId>potluck-dashboard</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>org.slf4j</groupId>
      <artifactId>slf4j-jdk14</artifactId>
    </dependency>
    <dependency>
      <groupId>org.awaitility</groupId>
      <artifactId>awaitility</artifactId>
    </dependency>
    <dependency>
      <groupId>com.code-intelligence</groupId>
      <artifactId>jazzer-junit</artifactId>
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
            <source>../protocol/src/fixtures/java</source>
            <source>../mesh/src/fixtures/java</source>
            <source>../node/src/fixtures/java</source>
            <source>../coordinator/src/fixtures/java</source>
          </sources>
        </configuration>
      </plugin>
    </plugins>
  </build>
</project>
