//go:build linux

package main

import (
	"context"
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"strings"
)

// turnOver is the line that java/Rerun.java prints after each run of a tool.
const turnOver = "^rerun: done$"

// startJVM compiles classes of scripts/peers/java, and starts a JVM in which a tool runs once for
// each turn. So it stays warm, and still gets a new queue each time, as mqbench does.
func (c *contest) startJVM(ctx context.Context, jars, tool string, classes ...string) (*child, error) {
	path := c.dir + ":" + filepath.Join(jars, "*")
	compile := []string{"-proc:none", "-cp", path, "-d", c.dir}
	for _, class := range append(classes, "Rerun") {
		compile = append(compile, filepath.Join("scripts", "peers", "java", class+".java"))
	}
	if output, err := exec.CommandContext(ctx, "javac", compile...).CombinedOutput(); err != nil {
		return nil, fmt.Errorf("javac: %w; scripts/install-peers installs the peers\n%s", err, output)
	}
	// The heap is that of Kafka's scripts. This collector takes the least CPU.
	jvm, err := start(nil, "java", "-Xmx512m", "-XX:+UseParallelGC", "-XX:-UsePerfData", "-Duser.language=en", "-Duser.country=US",
		"-Dorg.slf4j.simpleLogger.defaultLogLevel=warn", "-cp", path, "Rerun", tool)
	if err == nil {
		c.lasting = append(c.lasting, jvm)
	}
	return jvm, err
}

func rerun(jvm *child, arguments ...any) error {
	_, err := io.WriteString(jvm.input, strings.Join(words(arguments...), "\t")+"\n")
	return err
}
