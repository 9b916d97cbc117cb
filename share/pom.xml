<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>potluck</groupId>
    <artifactId>potluck-parent</artifactId>
    <version>0.3.0</version>
  </parent>

  <artifactId>potluck-share</artifactId>
  <description>The content store, staging, job directories on mounts, results, the live directory and software.</description>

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
      <artifactId>potluck-platform</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>potluck</groupId>
      <artifactId>potluck-protocol</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>org.apache.commons</groupId>
      <artifactId>commons-compress</artifactId>
      <version>1.28.0</version>
    </dependency>
    <dependency>
      <groupId>org.awaitility</groupId>
      <artifactId>awaitility</artifactId>
    </dependency>
    <dependency>
      <groupId>org.slf4j</groupId>
      <artifactId>slf4j-nop</artifactId>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <properties>
    <!-- No test may need a larger heap, however large its files. -->
    <argLine>-Xmx64m -XX:+UseSerialGC</argLine>
  </properties>
</project>
