<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>potluck</groupId>
    <artifactId>potluck-parent</artifactId>
    <version>0.3.0</version>
  </parent>

  <artifactId>potluck-core</artifactId>
  <description>Values, messages, placement and the reservation state machines.</description>
</project>
