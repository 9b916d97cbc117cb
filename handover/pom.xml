<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>potluck</groupId>
    <artifactId>potluck-parent</artifactId>
    <version>0.3.0</version>
  </parent>

  <artifactId>potluck-handover</artifactId>
  <description>Hands jobs to a node that stays on, and takes those of others.</description>

  <dependencies>
    <dependency>
      <groupId>potluck</groupId>
      <artifactId>potluck-coordinator</artifactId>
      <version>${project.version}</version>
    </dependency>
  </dependencies>
</project>
